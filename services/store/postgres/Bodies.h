#pragma once

#include "services/store/postgres/Term.h"

#include <map>
#include <set>

namespace waybill::postgres {

/// The large bodies of one term, in chunks. They are read and written over connections of their own, so that
/// no commit waits for them. Any thread, except where noted.
class Bodies : public std::enable_shared_from_this<Bodies> {
public:
    explicit Bodies(std::shared_ptr<Term> term) : _term(std::move(term)) {}

    std::unique_ptr<BodyWriter> create();
    /// The body is not deleted while this exists.
    std::shared_ptr<BodyFile> handle(std::int64_t id);
    /// Closes the connections that rest, once the term has ended.
    void close();

    /// Adds to the transaction how the batch changes the number of rows that use each body.
    static void count(Connection& connection, const Batch& batch);
    /// Deletes a slice of what nothing uses. Returns whether there may be more. Store thread.
    bool sweep(Connection& connection, Millis now);

private:
    class Handle;
    class Loan;
    class Reader;
    class Writer;

    const std::shared_ptr<Term> _term;
    std::atomic<bool> _mayHaveUnused = true;
    /// What all writers have stored since one of them last waited for the disk and the replica.
    std::atomic<std::size_t> _lazyBytes = 0;
    Millis _nextExpiry = 0;

    std::mutex _mutex;
    std::map<std::int64_t, std::weak_ptr<BodyFile>> _handles;
    /// Found so through handles that have gone.
    std::set<std::int64_t> _damaged;
    std::condition_variable _returned;
    std::vector<std::unique_ptr<Connection>> _resting;
    std::size_t _lent = 0;
};

} // namespace waybill::postgres
