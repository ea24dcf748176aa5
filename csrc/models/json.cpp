#include "models/json.hpp"

#include <algorithm>
#include <charconv>

#include "util/error.hpp"

namespace sgpc {
namespace {

constexpr int kMostNesting = 16;

void require(bool condition) {
  if (!condition) throw Error(Fault::model, "the model is not a weights file from sgpc train");
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Json value(int depth) {
    require(depth < kMostNesting);
    Json json;
    if (accept('"')) {
      json.text = rest_of_string();
    } else if (accept('[')) {
      json.items = items_until(']', depth);
    } else if (accept('{')) {
      json.items = items_until('}', depth);
    } else {
      json.text = rest_.substr(0, rest_.find_first_of(",]} \t\r\n"));
      require(!json.text.empty());
      rest_.remove_prefix(json.text.size());
    }
    return json;
  }

 private:
  std::vector<Json> items_until(char closing, int depth) {
    std::vector<Json> items;
    while (!accept(closing)) {
      require(items.empty() || accept(','));
      std::string key;
      if (closing == '}') {
        require(accept('"'));
        key = rest_of_string();
        require(accept(':'));
      }
      items.push_back(value(depth + 1));
      items.back().key = std::move(key);
    }
    return items;
  }

  std::string rest_of_string() {
    std::string text;
    for (char letter = take(); letter != '"'; letter = take()) {
      if (letter == '\\') {
        letter = take();
        if (letter != '"' && letter != '\\') text += '\\';
      }
      text += letter;
    }
    return text;
  }

  bool accept(char letter) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (rest_.empty() || rest_[0] != letter) return false;
    take();
    return true;
  }

  char take() {
    require(!rest_.empty());
    const char letter = rest_[0];
    rest_.remove_prefix(1);
    return letter;
  }

  std::string_view rest_;
};

}  // namespace

const Json* Json::find(std::string_view member) const {
  for (const Json& item : items) {
    if (item.key == member) return &item;
  }
  return nullptr;
}

const Json& Json::at(std::string_view member) const {
  const Json* found = find(member);
  require(found);
  return *found;
}

int64_t Json::integer() const {
  int64_t value = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  require(failure == std::errc() && end == text.data() + text.size());
  return value;
}

Json parse_json(std::string_view text) { return Parser(text).value(0); }

}  // namespace sgpc
