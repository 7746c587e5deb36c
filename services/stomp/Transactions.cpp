#include "services/stomp/Transactions.h"

#include "container/Text.h"
#include "services/queue/Footprint.h"
#include "services/stomp/Limits.h"

namespace waybill::stomp {

void Changes::send(Put&& put) {
    bytes += footprintOf(put);
    work.puts.push_back(std::move(put));
}

void Changes::end(std::vector<Lease> ended, Outcome::Verdict verdict) {
    using enum Outcome::Verdict;
    auto& ids = verdict == Done ? work.done : verdict == Reject ? work.rejected : work.failed;
    for (Lease& lease : ended) {
        ids.push_back(lease.id);
        bytes += lease.bytes;
        leases.push_back(std::move(lease));
    }
}

void Transactions::begin(std::string_view id) {
    if (_open.size() == limit::transactions)
        throw SessionError("a connection has at most " + std::to_string(limit::transactions) +
                           " open transactions");
    if (!_open.try_emplace(std::string(id)).second)
        throw SessionError("the transaction " + quote(id) + " has begun already");
}

void Transactions::add(std::string_view id, Put&& put) {
    Changes& changes = find(id)->second;
    const std::size_t before = changes.bytes;
    changes.send(std::move(put));
    _bytes += changes.bytes - before;
    ++_messages;
    checkSize();
}

void Transactions::add(std::string_view id, std::vector<Lease> leases, Outcome::Verdict verdict) {
    Changes& changes = find(id)->second;
    for (const Lease& lease : leases) {
        _held.add(lease.bytes);
        _bytes += lease.bytes;
    }
    _messages += leases.size();
    changes.end(std::move(leases), verdict);
    checkSize();
}

Changes Transactions::close(std::string_view id) {
    Changes changes = std::move(_open.extract(find(id)).mapped());
    _messages -= changes.work.puts.size() + changes.leases.size();
    _bytes -= changes.bytes;
    for (const Lease& lease : changes.leases)
        _held.remove(lease.bytes);
    return changes;
}

std::vector<Lease> Transactions::abortAll() {
    std::vector<Lease> leases;
    while (!_open.empty())
        for (Changes changes = close(_open.begin()->first); Lease & lease : changes.leases)
            leases.push_back(std::move(lease));
    return leases;
}

Transactions::Open::iterator Transactions::find(std::string_view id) {
    const auto found = _open.find(id);
    if (found == _open.end())
        throw SessionError("there is no open transaction " + quote(id));
    return found;
}

void Transactions::checkSize() const {
    if (_messages > limit::transactionMessages || _bytes > limit::transactionBytes)
        throw SessionError("the open transactions of a connection hold at most " +
                           std::to_string(limit::transactionMessages) + " messages and " +
                           std::to_string(limit::transactionBytes >> 20) + " MiB");
}

} // namespace waybill::stomp
