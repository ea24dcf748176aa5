// What the encoder and the decoder of the C API share.
#pragma once

#include <cstdio>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include "container/records.hpp"
#include "models/model.hpp"
#include "sgpc/sgpc.h"

namespace sgpc::api {

// Of the last call that failed. It takes no memory, since that may be what failed.
struct Message {
  char text[512] = "";
};

template <class Object>
Object* create() noexcept {
  try {
    return new Object;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

// Runs a call on `object`, and lets no exception out.
template <class Object, class Call>
sgpc_status guarded(Object* object, Call call) noexcept {
  if (!object) return SGPC_ERROR_ARGUMENT;
  const auto report = [&](sgpc_status status, const char* text) {
    std::snprintf(object->message.text, sizeof object->message.text, "%s", text);
    return status;
  };
  constexpr sgpc_status kStatusOfFault[] = {SGPC_ERROR_CORRUPT, SGPC_ERROR_FORMAT, SGPC_ERROR_LIMIT, SGPC_ERROR_MODEL,
                                            SGPC_ERROR_ARGUMENT};
  try {
    const MemoryPool::Use use(&object->pool);
    call();
    return report(SGPC_OK, "");
  } catch (const CutOff& error) {
    return report(SGPC_ERROR_CUT_OFF, error.what());
  } catch (const Error& error) {
    return report(kStatusOfFault[int(error.fault)], error.what());
  } catch (const std::bad_alloc&) {
    return report(SGPC_ERROR_MEMORY, "there is not enough memory");
  } catch (const std::exception& error) {
    return report(SGPC_ERROR_INTERNAL, error.what());
  }
}

inline void require(bool condition, const std::string& what_is_wrong) {
  if (!condition) throw Error(Fault::argument, what_is_wrong);
}

// What a C program put in an enum, which may be any number.
template <class Enum>
unsigned number_of(const Enum& value) {
  unsigned number;
  static_assert(sizeof number == sizeof value);
  std::memcpy(&number, &value, sizeof number);
  return number;
}

std::string_view to_bytes(const void* data, size_t size);

// One channel for each number in a row of the field.
std::vector<Channel> to_channels(const sgpc_field& field, size_t count, const std::string& name);

// A model with its own copy of its file.
class OwnedModel {
 public:
  explicit OwnedModel(std::string_view file) : file_(file), model_(parse_model(file_)) {}
  OwnedModel(const OwnedModel&) = delete;

  std::string_view file() const { return file_; }
  const Model& model() const { return model_; }

 private:
  std::string file_;
  Model model_;
};

// The weights files in the library, the default first. The build generates this function.
std::vector<std::string_view> built_in_files();

const Model& default_model();
const Model* find_built_in(const ModelId& id);

}  // namespace sgpc::api
