#include "bindings/complex_forms.h"

#include "core/override.h"

namespace tw::bindings {
namespace {

void invoke_on_pairs(const void* real_form, Call& call) {
  const Override pairs(handles().gives_pairs, true);
  static_cast<const Function*>(real_form)->invoke(call);
}

struct Partwise {
  Function real_form;
  std::vector<int> linear_in;
  bool writes_first;
};

/// Rewrites a call's arguments with one part in place of each complex value. It owns the handles of those parts.
class PartOfCall {
 public:
  PartOfCall(Message arguments, Message& out, bool is_imaginary)
      : arguments_(std::move(arguments)), out_(out), is_imaginary_(is_imaginary) {}
  PartOfCall(const PartOfCall&) = delete;
  PartOfCall& operator=(const PartOfCall&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): it only adds a few bytes to the list of free handles.
  ~PartOfCall() {
    for (const int handle : made_) handles().release(handle);
  }

  void rewrite(const std::vector<int>& linear_in) {
    out_.rewind();
    for (int index = 0; !arguments_.is_at_end(); ++index) rewrite_value(std::ranges::count(linear_in, index) > 0);
    out_.rewind();
  }

  /// The tensors of the reply: none, one, or a list.
  Tensors take_results() {
    out_.rewind();
    if (out_.peek() == Tag::Null) return {};
    Tensors results;
    for (auto left = out_.peek() == Tag::List ? static_cast<int>(out_.take()) : 1; left > 0; --left) {
      made_.push_back(static_cast<int>(out_.take()));
      results.push_back(handles()[made_.back()].dense());
    }
    return results;
  }

 private:
  void rewrite_value(bool is_linear) {
    const Tag tag = arguments_.peek();
    if (tag == Tag::String) {
      const std::string text = arguments_.take_string();
      out_.put_string(text == "complex64" ? "float32" : text == "complex128" ? "float64" : text);
    } else if (tag == Tag::Complex) {
      const std::complex<double> number = arguments_.take_complex();
      // Anywhere else it stays a value that no real parameter accepts.
      out_.put(is_linear ? Tag::Float : tag, is_imaginary_ ? number.imag() : number.real());
    } else if (tag == Tag::Tensor && is_linear) {
      const FieldTensor tensor = Codec<FieldTensor>::read(arguments_);
      out_.put(tag, made_.emplace_back(handles().add(is_imaginary_ ? imag(tensor) : real(tensor))));
    } else {
      const double payload = arguments_.take();
      out_.put(tag, is_linear && is_imaginary_ && tag != Tag::List ? 0 : payload);
      for (int i = 0; tag == Tag::List && i < static_cast<int>(payload); ++i) rewrite_value(is_linear);
    }
  }

  Message arguments_;
  Message& out_;
  bool is_imaginary_;
  std::vector<int> made_;
};

void invoke_partwise(const void* entry, Call& call) {
  const auto& [real_form, linear_in, writes_first] = *static_cast<const Partwise*>(entry);
  Message& message = call.message();
  const Message arguments = message.copy_of_arguments();
  if (writes_first) {
    const auto self = call.next<FieldTensor>();
    check(self.is_complex, kInvalidDType, "a complex value cannot be written to a tensor of ", self.type());
  }
  std::array<Tensors, 2> parts;
  for (const int index : {0, 1}) {
    PartOfCall part(arguments, message, index == 1);
    part.rewrite(linear_in);
    Call inner(message, real_form.name.ends_with('_'));
    real_form.invoke(inner);
    parts[index] = part.take_results();
  }
  if (writes_first) return;
  FieldTensors results;
  for (size_t i = 0; i < parts[0].size(); ++i) results.push_back(any_field::from_parts(parts[0][i], parts[1][i]));
  message.rewind();
  message.peek() == Tag::List ? call.reply(results) : call.reply(results[0]);
}

}  // namespace

void define_on_pairs(std::initializer_list<const char*> names) {
  for (const char* name : names)
    add_function(complex_form_of(name), invoke_on_pairs, new Function(defined(name)), false);
}

void define_partwise(std::initializer_list<int> linear_in, std::initializer_list<const char*> names) {
  for (const std::string_view name : names) {
    const auto* entry = new Partwise{defined(name), linear_in, name.ends_with('_') || name == "set_at"};
    add_function(complex_form_of(name), invoke_partwise, entry, false);
  }
}

}  // namespace tw::bindings
