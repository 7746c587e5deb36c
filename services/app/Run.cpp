#include "services/app/Run.h"

#include "container/Server.h"
#include "container/Text.h"
#include "container/edit/ConfigEdit.h"
#include "services/admin/ControlService.h"
#include "services/app/Loading.h"
#include "services/net/ListenSocket.h"

#include <Poco/Logger.h>
#include <systemd/sd-daemon.h>

#include <csignal>
#include <deque>
#include <mutex>
#include <utility>

namespace waybill {
namespace {

/// Wakes the main thread for its tasks.
constexpr int taskSignal = SIGUSR2;

/// The main thread of a server. It alone starts, reloads and stops the services.
class Program : public ProgramControl, private RunningConfiguration {
public:
    explicit Program(const CommandLine& line) : _line(line) {
        // Blocked before any other thread exists, so that all inherit it and sigwait alone takes them.
        sigemptyset(&_signals);
        for (const int signal : {SIGTERM, SIGINT, SIGQUIT, SIGHUP, taskSignal})
            sigaddset(&_signals, signal);
        pthread_sigmask(SIG_BLOCK, &_signals, nullptr);
        std::signal(SIGPIPE, SIG_IGN);
        std::signal(SIGXFSZ, SIG_IGN);
    }

    int run() {
        start(loadConfiguration(_line, this));
        _log.information(_server.readyLine());
        sd_notify(0, "READY=1");
        for (int signal = 0; _failure.empty();) {
            sigwait(&_signals, &signal);
            if (signal == SIGHUP)
                _afterSighup(reloadNow());
            else if (signal == taskSignal)
                runTasks();
            else
                break;
        }
        if (!_failure.empty())
            _log.fatal(escapeForLog(_failure, 4096));
        _log.information("stopping");
        sd_notify(0, "STOPPING=1");
        closeTasks();
        _server.stop();
        return _failure.empty() ? success : failure;
    }

    void reload(std::function<void(const ReloadResult&)> handler) override {
        post([this, answer = std::move(handler)] { answer(reloadNow()); });
    }

    void watchSighup(std::function<void(const ReloadResult&)> handler) override {
        _afterSighup = std::move(handler);
    }

    void findDrift(std::function<void(const Drift&)> handler) override {
        post([this, answer = std::move(handler)] {
            const FileChanges changes = changedFiles(_server.plan()->files());
            answer({{changes.needReload.begin(), changes.needReload.end()},
                    {changes.needRestart.begin(), changes.needRestart.end()}});
        });
    }

    void withConfiguration(std::function<void(RunningConfiguration&)> task) override {
        post([this, run = std::move(task)] { run(*this); });
    }

private:
    std::shared_ptr<const Plan> plan() const override { return _server.plan(); }
    ConfigEdit edit() override { return {loaderFor(_line, this), _line.arguments.front(), _line.properties}; }
    void activate(const Configuration& next) override { reloadWith(next); }

    std::vector<std::string> reloadWith(Configuration configuration) {
        auto warnings = start(std::move(configuration));
        _log.information("reloaded: " + _server.readyLine());
        return warnings;
    }

    /// Returns the warnings, which it has logged.
    std::vector<std::string> start(Configuration configuration) {
        const auto plan = configuration.plan;
        _server.start(std::move(configuration));

        std::vector<std::string> warnings;
        for (const auto& warning : plan->warnings())
            _log.warning(warnings.emplace_back(warning.text()));
        return warnings;
    }

    ReloadResult reloadNow() {
        try {
            return {{}, reloadWith(loadConfiguration(_line, this))};
        } catch (...) {
            const auto error = currentErrorText();
            _log.error("the reload failed, and nothing has changed: " + error);
            return {error};
        }
    }

    /// From any thread. A task that comes too late is dropped.
    void post(std::function<void()> task) {
        const std::lock_guard lock(_mutex);
        if (_closed)
            return;
        _tasks.push_back(std::move(task));
        pthread_kill(_mainThread, taskSignal);
    }

    std::deque<std::function<void()>> takeTasks() {
        const std::lock_guard lock(_mutex);
        return std::exchange(_tasks, {});
    }

    void runTasks() {
        for (const auto& task : takeTasks())
            task();
    }

    void closeTasks() {
        {
            const std::lock_guard lock(_mutex);
            _closed = true;
        }
        takeTasks();
    }

    const CommandLine& _line;
    Poco::Logger& _log = Poco::Logger::get("waybill");
    const pthread_t _mainThread = pthread_self();
    sigset_t _signals{};
    std::string _failure;
    std::function<void(const ReloadResult&)> _afterSighup;

    std::mutex _mutex;
    std::deque<std::function<void()>> _tasks;
    bool _closed = false;

    Server _server{[this](const std::string& reason) { post([this, reason] { _failure = reason; }); }};
};

} // namespace

int runCommand(const CommandLine& line) {
    raiseDescriptorLimit();
    return Program(line).run();
}

} // namespace waybill
