#include "tests/power/Trace.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <utility>

namespace waybill::test {

Trace::Trace() : _descriptor(open(_file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)) {}

Trace::~Trace() {
    close(_descriptor);
}

std::string Trace::variable() const {
    return std::string(traceVariable) + '=' + _file.string();
}

void Trace::append(const Event& event) const {
    const EventHead head{event.call, event.inode, event.number, event.path.size(), event.data.size()};
    std::string bytes(reinterpret_cast<const char*>(&head), sizeof head);
    bytes.append(event.path).append(event.data);
    if (std::cmp_not_equal(write(_descriptor, bytes.data(), bytes.size()), bytes.size()))
        throw std::system_error(errno, std::generic_category(), "cannot write " + _file.string());
}

std::uint64_t Trace::size() const {
    return file_size(_file);
}

Events Trace::read() const {
    const auto bytes = std::make_shared<std::string>(size(), '\0');
    std::ifstream(_file, std::ios::binary).read(bytes->data(), static_cast<std::streamsize>(bytes->size()));
    Events events{{}, bytes};
    std::string_view rest = *bytes;
    const auto take = [&](std::size_t count) {
        if (count > rest.size())
            throw std::runtime_error("the trace ends within an event");
        return std::exchange(rest, rest.substr(count)).substr(0, count);
    };
    while (!rest.empty()) {
        EventHead head{};
        std::memcpy(&head, take(sizeof head).data(), sizeof head);
        events.list.push_back({head.call, take(head.pathSize), head.inode, head.number, take(head.dataSize)});
    }
    return events;
}

std::vector<std::string> layerOver(const std::filesystem::path& root) {
    // AddressSanitizer wants to be the first library, but works behind one that leaves malloc alone.
    const char* options = std::getenv("ASAN_OPTIONS");
    return {"LD_PRELOAD=" DISK_LAYER_LIBRARY, std::string(rootVariable) + '=' + canonical(root).string(),
            std::string("ASAN_OPTIONS=verify_asan_link_order=0:") + (options ? options : "")};
}

} // namespace waybill::test
