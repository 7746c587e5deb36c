#include "plugins/sdk/Plugin.h"

#include <filesystem>
#include <thread>

namespace waybill::test {

/// Does what a message's name says, and logs `LABEL begins NAME` and `LABEL ends NAME` around that.
struct Scripted : sdk::Consumer {
    std::string label = "consumer";
    /// While this file does not exist, `wait...` blocks, and `fail...`, `reject...` and `down...` throw.
    std::filesystem::path gate;

    /// With the label `slow`, it blocks like `wait...`.
    void start() override {
        if (label != "slow")
            return;
        log().info("slow starts");
        awaitGate();
    }

    void awaitGate() const {
        while (!exists(gate))
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }

    void onMessage(sdk::Message& message) {
        const std::string name = message.name();
        log().info(label + " begins " + name);
        if (name.starts_with("wait"))
            awaitGate();
        if (!exists(gate)) {
            if (name.starts_with("fail"))
                throw std::runtime_error("failed on purpose");
            if (name.starts_with("reject"))
                throw sdk::Reject("rejected on purpose");
            if (name.starts_with("down"))
                throw sdk::Unavailable("down on purpose");
        }
        log().info(label + " ends " + name + '.');
    }
};

WAYBILL_PLUGIN(types) {
    sdk::addConsumer<Scripted>(types, "test.Scripted", "Does what a message's name says.")
        .method("onMessage", &Scripted::onMessage, "")
        .set(
            "label", [](Scripted& self, const std::string& label) { self.label = label; }, "")
        .set(
            "gate", [](Scripted& self, const std::filesystem::path& gate) { self.gate = gate; }, "");
}

} // namespace waybill::test
