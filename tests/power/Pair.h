#pragma once

#include "tests/power/Disk.h"
#include "tests/power/Ledger.h"
#include "tests/support/TestSite.h"

namespace waybill::test {

/// An office and a branch, each with a link to the other, whose files are all on one Disk. The office has
/// every front end, FileDrop and FolderWatch.
class Pair {
public:
    /// TestSite gives it its ports and its clients.
    struct Server : TestSite {
        Server(std::string id, std::filesystem::path homeFolder);
        /// With the configuration and `data`.
        const std::filesystem::path home;
        std::unique_ptr<Process> run;
    };

    Pair();

    /// Before the first start.
    Disk blankDisk() const;

    /// Programs run on this disk from now on.
    void mount(Disk& disk, const Trace* trace);
    /// Mounts the disk and starts both under the layer. The fault is the office's.
    void launch(Disk& disk, const Trace* trace = nullptr, const std::string& fault = {});
    /// Throws if one ends instead.
    void awaitReady() const;
    bool bothRun() const { return office.run->running() && branch.run->running(); }
    /// With SIGTERM.
    void stop() const;
    void kill() const;
    std::string logs() const { return office.run->output() + branch.run->output(); }

    /// Runs `waybill COMMAND OFFICE ARGUMENT...` under the layer.
    CommandResult command(const std::string& name, const std::vector<std::string>& arguments) const;

    const Server& sourceOf(Way way) const { return way == Way::In ? branch : office; }
    const Server& targetOf(Way way) const { return way == Way::Out ? branch : office; }

    /// For files that are not on the disk.
    const Scratch beside;
    const std::filesystem::path root = beside.path() / "disk";
    const std::uint16_t restPort = freePort();
    const std::uint16_t stompPort = freePort();
    Server office;
    Server branch;

private:
    std::vector<std::string> _environment;
};

/// Scratch folders are in memory from now on, if there is room.
void preferMemory();

} // namespace waybill::test
