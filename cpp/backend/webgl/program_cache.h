#pragma once

#include <GLES3/gl3.h>

#include <memory>
#include <string>

#include "backend/webgl/lru_map.h"
#include "backend/webgl/shader.h"

namespace tw::webgl {

/// A shader, from the moment that compiling starts.
class Program {
 public:
  Program(GLuint vertex_shader, const std::string& fragment_source);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Whether `use` would not wait. Needs KHR_parallel_shader_compile.
  bool is_compiled() const;
  /// Makes this the current program, with the shader's sizes and values as its uniforms.
  void use(const Shader& shader);

 private:
  void finish_linking(const Shader& shader);

  GLuint id_;
  GLuint fragment_shader_;
  bool linked_ = false;
  GLint sizes_location_ = -1;
  GLint values_location_ = -1;
};

/// Programs by input-shape key, in two bounded tiers. A new key borrows the generic program of its op and dtypes, which
/// takes sizes as uniforms, so new shapes compile nothing. A hot key gets a program with its sizes as constants, in
/// which divisions become multiplications and the loops over dimensions unroll.
class ProgramCache {
 public:
  /// Draws with one key before it is specialised. A compilation costs as much as hundreds of small draws.
  static constexpr int kHotDraws = 24;
  /// The same for a key with a prepared program, which is nearly as fast already.
  static constexpr int kHotPreparedDraws = 100;
  static constexpr size_t kGenericCapacity = 256;
  static constexpr size_t kSpecialisedCapacity = 512;

  explicit ProgramCache(bool compiles_in_parallel);
  ProgramCache(const ProgramCache&) = delete;
  ProgramCache& operator=(const ProgramCache&) = delete;
  ~ProgramCache();

  Program& find(const Shader& shader);
  /// Starts compiling a program for a draw to come. It has the shader's choices as constants, and so compiles several
  /// times sooner than a generic one, but is shared by many shapes, unlike a specialised one.
  void prepare(const Shader& shader);
  /// Whether all of those have compiled, as far as can be told without waiting.
  bool is_idle() const;

  /// While this is set, a draw only calls `prepare`.
  bool is_rehearsing = false;

 private:
  struct Specialisation {
    int draws = 0;
    std::unique_ptr<Program> program;
  };

  void start(std::unique_ptr<Program>& program, const Shader& shader, Shader::Tier tier) const;
  bool is_ready(const std::unique_ptr<Program>& program) const;

  bool compiles_in_parallel_;
  GLuint vertex_shader_;
  LruMap<std::unique_ptr<Program>> generic_{kGenericCapacity};
  LruMap<std::unique_ptr<Program>> prepared_{kGenericCapacity};
  LruMap<Specialisation> specialised_{kSpecialisedCapacity};
};

}  // namespace tw::webgl
