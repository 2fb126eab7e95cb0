#include "backend/webgl/program_cache.h"

#include <array>

#include "backend/gpu/statistics.h"
#include "backend/webgl/faults.h"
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

GlProgram::GlProgram(GLuint vertex_shader, const std::string& fragment_source)
    : id_(glCreateProgram()), fragment_shader_(start_compiling(GL_FRAGMENT_SHADER, fragment_source)) {
  glAttachShader(id_, vertex_shader);
  glAttachShader(id_, fragment_shader_);
  glLinkProgram(id_);
  ++gpu::statistics().shader_compilations;
}

GlProgram::~GlProgram() {
  glDeleteProgram(id_);
  glDeleteShader(fragment_shader_);
}

bool GlProgram::is_compiled() const { return state_ != State::Compiling || program_status(id_, kCompletionStatus); }

bool GlProgram::links(const Shader& shader) {
  if (state_ != State::Compiling) return state_ == State::Linked;
  if (!program_status(id_, GL_LINK_STATUS)) {
    check_context();  // Nothing links in a lost context.
    state_ = State::Failed;
    return false;
  }
  glUseProgram(id_);
  GLint unit = 0;
  for (const Shader::Input& input : shader.inputs()) {
    glUniform1i(glGetUniformLocation(id_, concat(input.name.text(), "_texture").c_str()), unit++);
  }
  sizes_location_ = glGetUniformLocation(id_, "sizes");
  values_location_ = glGetUniformLocation(id_, "values");
  state_ = State::Linked;
  note_fallible_call();
  return true;
}

std::string GlProgram::log() const {
  std::array<char, 1024> text{};
  glGetShaderInfoLog(fragment_shader_, text.size(), nullptr, text.data());
  if (text[0] == 0) glGetProgramInfoLog(id_, text.size(), nullptr, text.data());
  return text.data();
}

void GlProgram::use(const Shader& shader) const {
  glUseProgram(id_);
  const auto set = [](GLint location, const PackedInts& ints) {
    if (location >= 0) glUniform4iv(location, static_cast<GLsizei>(ints.vector_count()), ints.words().data());
  };
  set(sizes_location_, shader.sizes());
  set(values_location_, shader.values());
}

ProgramCache::ProgramCache(bool compiles_in_parallel)
    : compiles_in_parallel_(compiles_in_parallel), vertex_shader_(start_compiling(GL_VERTEX_SHADER, glsl::vertex)) {}

ProgramCache::~ProgramCache() { glDeleteShader(vertex_shader_); }

void ProgramCache::start(std::unique_ptr<GlProgram>& program, const Shader& shader, Shader::Tier tier) const {
  if (!program) program = std::make_unique<GlProgram>(vertex_shader_, shader.source(tier));
}

bool ProgramCache::is_ready(const std::unique_ptr<GlProgram>& program) const {
  return program && (!compiles_in_parallel_ || program->is_compiled());
}

bool ProgramCache::links(std::unique_ptr<GlProgram>& program, const Shader& shader, Shader::Tier tier) const {
  const bool is_cached = program != nullptr;
  start(program, shader, tier);
  if (!program->links(shader)) return false;
  gpu::statistics().cache_hits += is_cached ? 1 : 0;
  return true;
}

GlProgram& ProgramCache::find(const Shader& shader) {
  using enum Shader::Tier;
  auto& [draws, specialised] = specialised_[shader.shape_key()];
  if (tiers == Tiers::All) {
    if (is_ready(specialised) && links(specialised, shader, Specialised)) return *specialised;
    // A more general program serves until that one is ready.
    const std::string variant = shader.variant_key();
    std::unique_ptr<GlProgram>* prepared = is_replaying ? &prepared_[variant] : prepared_.find(variant);
    if (!specialised && ++draws >= (prepared != nullptr ? kHotPreparedDraws : kHotDraws))
      start(specialised, shader, Specialised);
    if (prepared != nullptr && links(*prepared, shader, Prepared)) return **prepared;
  }
  if (tiers != Tiers::SpecialisedOnly) {
    std::unique_ptr<GlProgram>& generic = generic_[shader.generic_key()];
    if (links(generic, shader, Generic)) return *generic;
    if (tiers == Tiers::GenericOnly) throw LinkError(generic->log());
  }
  // A specialised program is the smallest, so a driver may accept it after refusing the others.
  if (!links(specialised, shader, Specialised)) throw LinkError(specialised->log());
  return *specialised;
}

void ProgramCache::prepare(const Shader& shader) {
  if (tiers == Tiers::All) start(prepared_[shader.variant_key()], shader, Shader::Tier::Prepared);
}

bool ProgramCache::is_idle() const {
  return std::ranges::all_of(prepared_.entries(), [&](const auto& entry) { return is_ready(entry.second); });
}

}  // namespace tw::webgl
