#pragma once

#include "tests/power/Event.h"
#include "tests/support/Scratch.h"

#include <memory>
#include <vector>

namespace waybill::test {

struct Event {
    Call call;
    std::string_view path;
    std::uint64_t inode = 0;
    std::uint64_t number = 0;
    std::string_view data;
};

struct Events {
    std::vector<Event> list;
    /// What they point into.
    std::shared_ptr<const std::string> bytes;
};

/// The file in which programs under the disk layer and the test put their events, in the order of their time.
class Trace {
public:
    Trace();
    ~Trace();

    /// The entry of the environment that makes the layer write here.
    std::string variable() const;
    /// From any thread.
    void append(const Event& event) const;
    std::uint64_t size() const;
    Events read() const;

private:
    const Scratch _folder;
    const std::filesystem::path _file = _folder.write("trace", "");
    const int _descriptor;
};

/// The environment that puts the disk layer between a program and that folder.
std::vector<std::string> layerOver(const std::filesystem::path& root);

} // namespace waybill::test
