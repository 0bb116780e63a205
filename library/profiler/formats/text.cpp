#include "formats/text.hpp"

#include <nlohmann/json.hpp>

namespace tilewright::profiler {

// fmt has {:?} only from version 9, and what stands for it in 8.1 reads past broken UTF-8.
std::string string_literal(std::string_view text, Escape escape) {
  return nlohmann::json(std::string(text))
      .dump(-1, ' ', escape == Escape::kAllButAscii, nlohmann::json::error_handler_t::replace);
}

}  // namespace tilewright::profiler
