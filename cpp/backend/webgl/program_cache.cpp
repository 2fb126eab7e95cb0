#include "backend/webgl/program_cache.h"

#include <array>

#include "backend/webgl/faults.h"
#include "backend/webgl/webgl_backend.h"
#include "glsl/sources.h"

namespace tw::webgl {
namespace {

constexpr GLenum kCompletionStatus = 0x91B1;

GLuint start_compiling(GLenum stage, std::string_view source) {
  const GLuint shader = glCreateShader(stage);
  const char* text = source.data();
  const auto length = static_cast<GLint>(source.size());
  glShaderSource(shader, 1, &text, &length);
  glCompileShader(shader);
  return shader;
}

bool program_status(GLuint program, GLenum name) {
  GLint status = GL_FALSE;
  glGetProgramiv(program, name, &status);
  return status == GL_TRUE;
}

}  // namespace

Program::Program(GLuint vertex_shader, const std::string& fragment_source)
    : id_(glCreateProgram()), fragment_shader_(start_compiling(GL_FRAGMENT_SHADER, fragment_source)) {
  glAttachShader(id_, vertex_shader);
  glAttachShader(id_, fragment_shader_);
  glLinkProgram(id_);
  ++statistics().shader_compilations;
}

Program::~Program() {
  glDeleteProgram(id_);
  glDeleteShader(fragment_shader_);
}

bool Program::is_compiled() const { return linked_ || program_status(id_, kCompletionStatus); }

void Program::finish_linking(const Shader& shader) {
  if (!program_status(id_, GL_LINK_STATUS)) {
    check_context();
    std::array<char, 1024> log{};
    glGetShaderInfoLog(fragment_shader_, log.size(), nullptr, log.data());
    if (log[0] == 0) glGetProgramInfoLog(id_, log.size(), nullptr, log.data());
    fail(kInternalError, "a shader failed to compile: ", log.data());
  }
  glUseProgram(id_);
  GLint unit = 0;
  for (const Shader::Input& input : shader.inputs()) {
    glUniform1i(glGetUniformLocation(id_, concat(input.name.text(), "_texture").c_str()), unit++);
  }
  sizes_location_ = glGetUniformLocation(id_, "sizes");
  values_location_ = glGetUniformLocation(id_, "values");
  linked_ = true;
  note_fallible_call();
}

void Program::use(const Shader& shader) {
  if (!linked_) finish_linking(shader);
  glUseProgram(id_);
  const auto set = [](GLint location, const std::vector<int32_t>& words) {
    if (location >= 0) glUniform1iv(location, static_cast<GLsizei>(words.size()), words.data());
  };
  set(sizes_location_, shader.sizes());
  set(values_location_, shader.values());
}

ProgramCache::ProgramCache(bool compiles_in_parallel)
    : compiles_in_parallel_(compiles_in_parallel), vertex_shader_(start_compiling(GL_VERTEX_SHADER, glsl::vertex)) {}

ProgramCache::~ProgramCache() { glDeleteShader(vertex_shader_); }

void ProgramCache::start(std::unique_ptr<Program>& program, const Shader& shader, Shader::Tier tier) const {
  if (!program) program = std::make_unique<Program>(vertex_shader_, shader.source(tier));
}

bool ProgramCache::is_ready(const std::unique_ptr<Program>& program) const {
  return program && (!compiles_in_parallel_ || program->is_compiled());
}

Program& ProgramCache::find(const Shader& shader) {
  auto& [draws, specialised] = specialised_[shader.shape_key()];
  if (is_ready(specialised)) {
    ++statistics().cache_hits;
    return *specialised;
  }
  // A more general program serves until that one is ready.
  std::unique_ptr<Program>* prepared = prepared_.find(shader.choice_key());
  if (++draws >= (prepared != nullptr ? kHotPreparedDraws : kHotDraws))
    start(specialised, shader, Shader::Tier::Specialised);
  std::unique_ptr<Program>& general = prepared != nullptr ? *prepared : generic_[shader.generic_key()];
  statistics().cache_hits += general ? 1 : 0;
  start(general, shader, Shader::Tier::Generic);
  return *general;
}

void ProgramCache::prepare(const Shader& shader) {
  start(prepared_[shader.choice_key()], shader, Shader::Tier::Prepared);
}

bool ProgramCache::is_idle() const {
  return std::ranges::all_of(prepared_.entries(), [&](const auto& entry) { return is_ready(entry.second); });
}

}  // namespace tw::webgl
