#include "container/ConfigError.h"
#include "container/Text.h"
#include "services/app/Help.h"
#include "services/log/LogService.h"

#include <Poco/Util/OptionException.h>
#include <Poco/Util/OptionProcessor.h>
#include <Poco/Util/ServerApplication.h>

#include <iostream>
#include <set>

namespace waybill {
namespace {

Poco::Util::OptionSet allOptions() {
    Poco::Util::OptionSet options;
    std::set<std::string_view> names;
    const auto add = [&](const CommandOption& option) {
        if (names.insert(option.name).second)
            options.addOption(
                option.value
                    ? Poco::Util::Option(option.name, "").argument(option.value).repeatable(option.repeats)
                    : Poco::Util::Option(option.name, ""));
    };
    for (const auto& command : commands())
        std::for_each(command.options.begin(), command.options.end(), add);
    std::for_each(commonOptions().begin(), commonOptions().end(), add);
    options.addOption(Poco::Util::Option("version", ""));
    options.addOption(Poco::Util::Option("define", "D").argument("NAME=VALUE").repeatable(true));
    return options;
}

/// The subcommand is its first argument.
CommandLine parse(const std::vector<std::string>& words) try {
    const auto options = allOptions();
    Poco::Util::OptionProcessor processor(options);
    CommandLine line;
    for (const auto& word : words) {
        std::string name;
        std::string value;
        if (!processor.process(word == "-h" ? "--help" : word, name, value)) {
            line.arguments.push_back(word);
        } else if (name == "define") {
            const auto equals = value.find('=');
            if (equals == 0 || equals == std::string::npos)
                throw UsageError("-D wants NAME=VALUE; found " + quote(value));
            line.properties[value.substr(0, equals)] = value.substr(equals + 1);
        } else if (!name.empty()) {
            line.options[name] = value;
            line.given.emplace(name, value);
        }
    }
    processor.checkRequired();
    return line;
} catch (const Poco::Util::OptionException& error) {
    throw UsageError(error.displayText());
}

int dispatch(CommandLine line) {
    if (line.has("version")) {
        std::cout << "waybill " WAYBILL_VERSION "\n";
        return success;
    }
    if (line.arguments.empty()) {
        (line.has("help") ? std::cout : std::cerr) << generalHelp();
        return line.has("help") ? success : misuse;
    }
    const Command& command = commandNamed(line.arguments.front());
    line.arguments.erase(line.arguments.begin());
    if (line.has("help")) {
        std::cout << helpFor(command);
        return success;
    }
    checkUsage(command, line);
    return command.run(line);
}

class Application : public Poco::Util::ServerApplication {
protected:
    /// Options are parsed in main(), where their errors get the same form as all others.
    void defineOptions(Poco::Util::OptionSet& /*options*/) override { stopOptionsProcessing(); }

    int main(const std::vector<std::string>& words) override {
        startLogging();
        try {
            return dispatch(parse(words));
        } catch (const ConfigError& error) {
            std::cerr << error.what() << '\n';
            return failure;
        } catch (const UsageError& error) {
            std::cerr << "waybill: " << error.what() << "\nTry 'waybill --help'.\n";
            return misuse;
        } catch (const CommandError& error) {
            std::cerr << "waybill: " << error.what() << '\n';
            return error.code;
        } catch (...) {
            std::cerr << "waybill: " << currentErrorText() << '\n';
            return failure;
        }
    }
};

} // namespace
} // namespace waybill

int main(int argc, char** argv) {
    // The other form of run() would fork on seeing --daemon. A service manager wants the foreground.
    return waybill::Application().run(std::vector<std::string>(argv, argv + argc));
}
