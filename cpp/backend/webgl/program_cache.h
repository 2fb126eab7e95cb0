#pragma once

#include <GLES3/gl3.h>

#include <memory>
#include <string>

#include "backend/gpu/lru_map.h"
#include "backend/webgl/shader.h"

namespace tw::webgl {

/// The driver refused to compile or link a shader.
class LinkError : public Error {
 public:
  explicit LinkError(std::string_view log) : Error(kInternalError, concat("a shader failed to compile: ", log)) {}
};

/// A GL program, from the moment that it starts compiling.
class GlProgram {
 public:
  GlProgram(GLuint vertex_shader, const std::string& fragment_source);
  GlProgram(const GlProgram&) = delete;
  GlProgram& operator=(const GlProgram&) = delete;
  ~GlProgram();

  /// Whether `links` would not wait. Needs KHR_parallel_shader_compile.
  bool is_compiled() const;
  /// Waits for the driver, and says whether it accepted the program.
  bool links(const Shader& shader);
  /// The driver's reason, if it did not.
  std::string log() const;
  /// Makes a linked program the current one, with the shader's sizes and values as its uniforms.
  void use(const Shader& shader) const;

 private:
  enum class State : uint8_t { Compiling, Linked, Failed };

  GLuint id_;
  GLuint fragment_shader_;
  State state_ = State::Compiling;
  GLint sizes_location_ = -1;
  GLint values_location_ = -1;
};

/// Programs by input-shape key, in bounded caches. A new key borrows the generic program of its op and dtypes, which
/// takes sizes as uniforms, so new shapes compile nothing. A hot key gets a specialised program with its sizes as
/// constants, in which divisions become multiplications and the loops over dimensions unroll.
class ProgramCache {
 public:
  /// The tiers that may be used. The self-test leaves out one that the driver gets wrong.
  enum class Tiers : uint8_t { All, GenericOnly, SpecialisedOnly };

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

  /// The fastest program that is ready. If the driver refuses one tier, another serves; if it refuses all, this throws
  /// `LinkError`.
  GlProgram& find(const Shader& shader);
  /// Starts compiling a program for a later draw. It has the shader's variants as constants, and so compiles several
  /// times sooner than a generic one, but is shared by many shapes, unlike a specialised one.
  void prepare(const Shader& shader);
  /// Whether all prepared programs have compiled, as far as can be told without waiting.
  bool is_idle() const;

  Tiers tiers = Tiers::All;
  /// While this is set, a draw only calls `prepare`.
  bool is_dry_run = false;
  /// Whether a compiled program is drawing. Its draws will recur, so they skip the slow generic programs.
  static inline bool is_replaying = false;

 private:
  struct Specialisation {
    int draws = 0;
    std::unique_ptr<GlProgram> program;
  };

  void start(std::unique_ptr<GlProgram>& program, const Shader& shader, Shader::Tier tier) const;
  bool is_ready(const std::unique_ptr<GlProgram>& program) const;
  /// Compiles the program if need be, and waits for it.
  bool links(std::unique_ptr<GlProgram>& program, const Shader& shader, Shader::Tier tier) const;

  bool compiles_in_parallel_;
  GLuint vertex_shader_;
  gpu::LruMap<std::unique_ptr<GlProgram>> generic_{kGenericCapacity};
  gpu::LruMap<std::unique_ptr<GlProgram>> prepared_{kGenericCapacity};
  gpu::LruMap<Specialisation> specialised_{kSpecialisedCapacity};
};

}  // namespace tw::webgl
