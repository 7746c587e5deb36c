#include "services/link/Ledger.h"

namespace waybill::link {
namespace {

class Keeping : public Work {
public:
    Keeping(Record record, std::function<void(Status)> handler)
        : _record(std::move(record)), _handler(std::move(handler)) {}

    void stage(Transaction& transaction) override { transaction.keep(_record); }
    void finish(Status status) override { _handler(status); }

private:
    const Record _record;
    const std::function<void(Status)> _handler;
};

} // namespace

Ledger::Ledger(Engine& engine, const std::vector<Record>& records, std::string prefix)
    : _engine(engine), _prefix(std::move(prefix)) {
    restore(records);
}

void Ledger::restore(const std::vector<Record>& records) {
    const std::lock_guard lock(_mutex);
    _names.clear();
    for (const Record& record : records)
        if (record.key.name.starts_with(_prefix))
            _names.insert(record.key.name.substr(_prefix.size()));
}

bool Ledger::contains(const std::string& name) const {
    const std::lock_guard lock(_mutex);
    return _names.contains(name);
}

std::set<std::string> Ledger::names() const {
    const std::lock_guard lock(_mutex);
    return _names;
}

void Ledger::set(const std::string& name, bool present, std::function<void(Status)> handler) {
    const auto finish = [this, name, present, handler = std::move(handler)](Status status) {
        if (const std::lock_guard lock(_mutex); status == Status::Ok && present)
            _names.insert(name);
        else if (status == Status::Ok)
            _names.erase(name);
        if (handler)
            handler(status);
    };
    _engine.submit(
        std::make_unique<Keeping>(Record{{RecordKind::Server, _prefix + name}, present ? "1" : ""}, finish));
}

} // namespace waybill::link
