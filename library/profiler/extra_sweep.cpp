#include "extra_sweep.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "text.hpp"

namespace tilewright::profiler {
namespace {

constexpr int32_t kUsualGroups = 8;

Extras required_by(const tw_kernel& kernel) {
  Extras extras;
  if (kernel.grouped != 0) extras.groups.count = kUsualGroups;
  if (kernel.epilogue == nullptr) return extras;
  if (kernel.epilogue->formula != nullptr) extras.formula = kernel.epilogue->name;
  extras.gate = std::string_view(kernel.epilogue->name) == "gated";
  return extras;
}

}  // namespace

std::vector<Problem> with_extras(std::vector<Problem> problems, const Options& options) {
  for (const auto& [field, texts] : options.extras) {
    std::vector<Problem> all;
    for (const Problem& problem : problems) {
      if (!field->of(problem.extras).empty()) {
        all.push_back(problem);
        continue;
      }
      for (const std::string& text : texts) {
        field->parse(field->name, text, all.emplace_back(problem).extras);
      }
      if (texts.size() > 1 && all.size() > kMostProblems) {
        throw std::runtime_error(fmt::format("--{} makes more than the limit of {} problems",
                                             field->name, kMostProblems));
      }
    }
    problems = std::move(all);
  }
  return problems;
}

void adopt_variants(const tw_kernel& kernel, const Options& options, Problem& problem) {
  Extras wanted = required_by(kernel);
  if (wanted.gate && !problem.extras.gate) wanted.activation = TW_SILU;
  for (const ExtraField& field : extra_fields()) {
    const bool is_decided = !field.of(problem.extras).empty() ||
                            std::ranges::count(options.extras, &field, &ExtraFlag::field) > 0;
    const std::string text = field.of(wanted);
    if (!is_decided && !text.empty()) field.parse(field.name, text, problem.extras);
  }
}

std::string variants_in_words(const tw_kernel& kernel) {
  const Extras required = required_by(kernel);
  std::string text;
  for (const ExtraField& field : extra_fields()) {
    const std::string value = field.of(required);
    if (!value.empty()) text += fmt::format(" --{}={}", field.name, value);
  }
  const bool is_standard = kernel.epilogue != nullptr && required.formula.empty();
  return is_standard ? text + ", and take a bias, an activation and scales" : text;
}

std::string settle(Problem& problem) {
  try {
    problem.settle_extras();
    return "";
  } catch (const std::invalid_argument& error) {
    return problem.in_words() + ": " + error.what();
  }
}

std::string drop_contradictions(std::vector<Problem>& problems) {
  std::string first;
  std::vector<Problem> sound;
  for (Problem& problem : problems) {
    const std::string contradiction = settle(problem);
    if (contradiction.empty()) sound.push_back(std::move(problem));
    if (first.empty()) first = contradiction;
  }
  problems = std::move(sound);
  return first;
}

}  // namespace tilewright::profiler
