#include "flags.hpp"

#include <fmt/ranges.h>

#include <stdexcept>

#include "text.hpp"
#include "values.hpp"

namespace tilewright::profiler {
namespace {

constexpr int kHelpColumn = 40;
// If there were no limit, CLI11 would take a value in brackets for a list, and strip them.
constexpr int kMostValues = 1 << 20;

// CLI11 gives a flag that lacks its value whatever comes next.
void require_values(const std::string& flag, const CLI::results_t& values) {
  for (const std::string& value : values) {
    if (!value.starts_with("--")) continue;
    throw std::runtime_error(
        fmt::format("{} has no value: {} is a flag", flag, string_literal(value)));
  }
}

}  // namespace

Flags::Flags(const std::string& description, const std::string& program, const std::string& version)
    : app_(description, program) {
  app_.set_version_flag("--version", program + " " + version);
  // CLI11 would follow each flag with all that it excludes, which buries the help.
  struct Formatter : CLI::Formatter {
    std::string make_option_opts(const CLI::Option* option) const override {
      return " " + option->get_type_name();
    }
  };
  app_.formatter(std::make_shared<Formatter>());
  app_.get_formatter()->column_width(kHelpColumn);
}

void Flags::start_group(const std::string& heading) { app_.option_defaults()->group(heading); }

CLI::Option* Flags::add_value(const std::string& names, const std::string& syntax,
                              const std::string& help, const Take& take) {
  const CLI::callback_t join = [flag = split_at(",", names).front(),
                                take](const CLI::results_t& values) {
    require_values(flag, values);
    take(flag, fmt::format("{}", fmt::join(values, ",")));
    return true;
  };
  return app_.add_option(names, join, help)->type_name(syntax);
}

CLI::Option* Flags::add_list(const std::string& names, const std::string& syntax,
                             const std::string& help, const Take& take) {
  return add_value(names, syntax + ",...", help, take)->expected(1, kMostValues);
}

CLI::Option* Flags::add_paths(const std::string& names, const std::string& help, const Take& take) {
  const CLI::callback_t each = [names, take](const CLI::results_t& paths) {
    require_values(names, paths);
    for (const std::string& path : paths) take(names, path);
    return true;
  };
  return app_.add_option(names, each, help)->type_name("FILE...")->expected(1, kMostValues);
}

CLI::Option* Flags::add_switch(const std::string& names, const std::string& help, bool& value) {
  const auto take = [&value](const std::string& flag, const std::string& text) {
    value = text.empty() || parse_bool(flag, text);
  };
  return add_value(names, "[BOOL]", help, take)->expected(0, 1);
}

void Flags::exclude(const std::string& flag, const std::vector<std::string>& others) {
  CLI::Option* own = app_.get_option(flag);
  for (const std::string& other : others) {
    if (other.starts_with("--")) own->excludes(other);
  }
  for (CLI::Option* option : app_.get_options()) {
    if (option != own && contains(others, option->get_group())) own->excludes(option);
  }
}

bool Flags::parse(const std::vector<std::string>& arguments, std::ostream& out) {
  for (const std::string& argument : arguments) {
    // Such as --output=$UNSET, after which CLI11 would take the next flag for the value.
    if (argument.starts_with("--") && argument.find('=') == argument.size() - 1) {
      throw std::runtime_error(argument + " has no value");
    }
  }
  try {
    std::vector<std::string> last_first(arguments.rbegin(), arguments.rend());
    app_.parse(last_first);
    return true;
  } catch (const CLI::Success& request) {
    app_.exit(request, out);
    return false;
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(std::string(error.what()) + " (--help lists the flags)");
  }
}

}  // namespace tilewright::profiler
