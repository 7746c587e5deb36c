#include "container/Plugin.h"
#include "container/Text.h"
#include "container/TypeRegistry.h"
#include "plugins/folderwatch/Watcher.h"

namespace waybill::shipped {

/// The slot of the plan that keeps two services from queueing the same files.
struct WatchedDirectories {
    std::map<std::string, Location> places;
};

class FolderWatch : public Service {
public:
    void setDirectory(const std::filesystem::path& directory, const Location& where) {
        _settings.directory = (directory / "").lexically_normal().parent_path();
        _directoryAt = where;
    }

    void setQueue(const std::string& queue, const Location& where) {
        _settings.queue = queue;
        _queueAt = where;
    }

    void setContentType(const std::string& contentType) {
        if (contentType.size() > 1024)
            throw std::invalid_argument("a content type may have 1024 bytes");
        _settings.contentType = contentType;
    }

    void setInclude(const std::string& pattern) { _settings.include = checked(pattern); }
    void addIgnore(const std::string& pattern) { _settings.ignore.push_back(checked(pattern)); }
    void clearIgnore() { _settings.ignore.clear(); }
    void setQuietTime(std::int64_t milliseconds) { _settings.quietTime = durationSetting(milliseconds); }
    void setInterval(std::int64_t milliseconds) { _settings.interval = durationSetting(milliseconds); }

    void setConcurrency(unsigned count) {
        if (count < 1 || count > 64)
            throw std::invalid_argument("wanted 1 to 64, found " + std::to_string(count));
        _settings.concurrency = count;
    }

    std::vector<std::string> needs() const override { return {sdk::messageService}; }

    void declare(Plan& plan) override {
        if (_settings.directory.empty() || _settings.queue.empty())
            throw std::invalid_argument("the settings 'directory' and 'queue' are required");
        sdk::requireQueue(plan, _settings.queue, _queueAt);

        std::error_code missing;
        std::string real = std::filesystem::canonical(_settings.directory, missing);
        if (missing) {
            real = _settings.directory;
            plan.warn(_directoryAt, "cannot find " + quote(real) + " yet: " + missing.message());
        } else if (!std::filesystem::is_directory(real)) {
            plan.error(_directoryAt, quote(real) + " is not a folder");
        }
        const auto [first, isNew] = plan.slot<WatchedDirectories>().places.emplace(real, _directoryAt);
        if (!isNew)
            plan.error(_directoryAt,
                       quote(real) + " is watched twice; the first is at " + first->second.text());
    }

    void prepare(Runtime& runtime) override {
        _publisher = std::make_unique<sdk::Publisher>(runtime, "waybill.FolderWatch");
    }

    bool takeOver(Service& running) noexcept override {
        auto& earlier = static_cast<FolderWatch&>(running);
        if (earlier._settings != _settings)
            return false;
        _watcher = std::move(earlier._watcher);
        return true;
    }

    void commit(Runtime& runtime) noexcept override {
        try {
            if (!_watcher)
                _watcher = std::make_unique<Watcher>(_settings, runtime.plan.dataDirectory(), *_publisher);
        } catch (...) {
            runtime.fail("cannot watch " + _settings.directory + ": " + currentErrorText());
        }
    }

    void stop(Runtime&) noexcept override { _watcher.reset(); }

private:
    static const std::string& checked(const std::string& pattern) {
        if (pattern.empty() || pattern.size() > 255 || pattern.find('/') != std::string::npos)
            throw std::invalid_argument(
                "wanted a pattern for file names of 1 to 255 bytes, such as *.csv; found " + quote(pattern));
        return pattern;
    }

    WatchSettings _settings;
    Location _directoryAt;
    Location _queueAt;
    std::unique_ptr<sdk::Publisher> _publisher;
    std::unique_ptr<Watcher> _watcher;
};

WAYBILL_PLUGIN(types) {
    types.add<FolderWatch>("waybill.FolderWatch", "Moves the files of a folder into a queue.")
        .constructor()
        .repeatable()
        .set("directory", &FolderWatch::setDirectory, "The folder; required.")
        .set("queue", &FolderWatch::setQueue, "The queue or topic; required.")
        .set("contentType", &FolderWatch::setContentType, "The messages' content type. Default: none.")
        .set("quietTime", &FolderWatch::setQuietTime,
             "Milliseconds for which a file must be unchanged. Default: 5000.")
        .set("interval", &FolderWatch::setInterval, "Milliseconds between scans. Default: 1000.")
        .set(
            "concurrency", &FolderWatch::setConcurrency,
            "Puts at once, of a large file or many small ones. Above 1, files may change places. Default: 1.")
        .set("include", &FolderWatch::setInclude, "Takes only names that match, such as *.csv. Default: *.")
        .call("addIgnore", &FolderWatch::addIgnore, {"pattern"}, "Leaves the names that match.")
        .call("clearIgnore", &FolderWatch::clearIgnore, {},
              "Drops the patterns so far, including those for hidden and temporary names.")
        // An edit that widened these could fetch, and so remove, files that the operator left out.
        .reachesHost("include")
        .reachesHost("addIgnore")
        .reachesHost("clearIgnore");
}

} // namespace waybill::shipped
