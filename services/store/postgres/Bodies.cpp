#include "services/store/postgres/Bodies.h"

#include <utility>

namespace waybill::postgres {
namespace {

constexpr std::size_t chunkBytes = 512 * 1024;
/// A renewal of the lease waits for all that was written before it, so uploads must not run far ahead.
constexpr std::size_t maxLazyBytes = 4 * 1024 * 1024;
constexpr std::size_t maxConnections = 8;
constexpr std::int64_t chunksPerSweep = 8;

/// It covers the chunk's place, too.
std::uint64_t checksumOfChunk(std::uint64_t body, std::uint64_t start, std::string_view bytes) {
    return checksumOf(bytes) ^ (body + start);
}

} // namespace

/// A connection for one request.
class Bodies::Loan {
public:
    explicit Loan(Bodies& bodies) : _bodies(bodies) {
        std::unique_lock lock(bodies._mutex);
        bodies._returned.wait(lock, [&] { return bodies._lent < maxConnections; });
        ++bodies._lent;
        if (!bodies._resting.empty()) {
            _connection = std::move(bodies._resting.back());
            bodies._resting.pop_back();
        }
    }

    ~Loan() {
        const std::lock_guard lock(_bodies._mutex);
        --_bodies._lent;
        if (_connection && _bodies._term->isHeld())
            _bodies._resting.push_back(std::move(_connection));
        _bodies._returned.notify_one();
    }

    Connection& connection() {
        _bodies._term->check();
        if (!_connection || _connection->isBroken())
            _connection = _bodies._term->connect();
        return *_connection;
    }

private:
    Bodies& _bodies;
    std::unique_ptr<Connection> _connection;
};

class Bodies::Reader : public BodyFile::Reader {
public:
    Reader(std::shared_ptr<Bodies> bodies, std::int64_t id) : _bodies(std::move(bodies)), _id(id) {}

    void read(std::uint64_t offset, std::span<char> buffer) override {
        while (!buffer.empty()) {
            const auto count = from(offset).copy(buffer.data(), buffer.size());
            if (count == 0)
                throw StoreDamaged("a chunk of the body is missing");
            offset += count;
            buffer = buffer.subspan(count);
        }
    }

    /// The rest of the chunk that holds the offset; empty if none does.
    std::string_view from(std::uint64_t offset) {
        if (inChunk(offset).empty())
            load(offset);
        return inChunk(offset);
    }

private:
    void load(std::uint64_t offset) {
        Rows chunk = Loan(*_bodies).connection().query("SELECT start, bytes, checksum FROM chunks WHERE body "
                                                       "= $1 AND start <= $2 ORDER BY start DESC LIMIT 1",
                                                       {_id, offset});
        // Version 1 of the schema wrote no checksums.
        if (!chunk.empty() && !chunk.isNull(0, 2) &&
            chunk.count(0, 2) != checksumOfChunk(_id, chunk.count(0, 0), chunk.bytes(0, 1)))
            throw StoreDamaged("a chunk of the body does not match its checksum");
        _chunk = std::move(chunk);
    }

    std::string_view inChunk(std::uint64_t offset) const {
        if (!_chunk || _chunk->empty() || offset < _chunk->count(0, 0))
            return {};
        const std::string_view bytes = _chunk->bytes(0, 1);
        return bytes.substr(std::min(offset - _chunk->count(0, 0), bytes.size()));
    }

    const std::shared_ptr<Bodies> _bodies;
    const std::int64_t _id;
    std::optional<Rows> _chunk;
};

class Bodies::Handle : public BodyFile {
public:
    /// Under the mutex.
    Handle(std::shared_ptr<Bodies> bodies, std::int64_t id) : _bodies(std::move(bodies)), _id(id) {
        isDamaged = _bodies->_damaged.contains(id);
    }

    ~Handle() override {
        const std::lock_guard lock(_bodies->_mutex);
        if (const auto entry = _bodies->_handles.find(_id);
            entry != _bodies->_handles.end() && entry->second.expired())
            _bodies->_handles.erase(entry);
        if (isDamaged)
            _bodies->_damaged.insert(_id);
        _bodies->_mayHaveUnused = true;
    }

    std::uint64_t id() const override { return _id; }
    bool isLost() const override { return !_bodies->_term->isHeld(); }
    std::unique_ptr<BodyFile::Reader> open() const override {
        return std::make_unique<Bodies::Reader>(_bodies, _id);
    }

private:
    const std::shared_ptr<Bodies> _bodies;
    const std::int64_t _id;
};

class Bodies::Writer : public BodyWriter {
public:
    explicit Writer(std::shared_ptr<Bodies> bodies)
        : _bodies(std::move(bodies)), _handle(_bodies->handle(drawId())) {}

    std::uint64_t resume(std::uint64_t key) override {
        _key = key;
        const Rows kept = Loan(*_bodies).connection().query("SELECT id FROM bodies WHERE kept = $1", {key});
        if (kept.empty())
            return 0;
        _handle = _bodies->handle(kept.number(0, 0));
        _hasRow = true;
        Reader reader(_bodies, kept.number(0, 0));
        for (std::string_view bytes; !(bytes = reader.from(_stored)).empty(); _stored += bytes.size())
            _checksum.add(bytes);
        return _stored;
    }

    void forget() override try {
        if (!_key)
            return;
        Loan loan(*_bodies);
        Connection& connection = loan.connection();
        _bodies->_term->beginLazyCommit(connection);
        connection.add("UPDATE bodies SET kept = NULL WHERE kept = $1", {*_key});
        connection.commit();
    } catch (const StoreError&) {
        // It goes after a week.
    }

    void write(std::string_view bytes) override {
        _checksum.add(bytes);
        _pending += bytes;
        if (_key || _pending.size() >= chunkBytes)
            store(false);
    }

    Body finish() override {
        store(true);
        return {_handle, _stored, _checksum.value()};
    }

private:
    void store(bool isLast) try {
        Loan loan(*_bodies);
        Connection& connection = loan.connection();
        if (isLast || (_bodies->_lazyBytes += _pending.size()) >= maxLazyBytes) {
            _bodies->_lazyBytes = 0;
            _bodies->_term->beginCommit(connection);
        } else {
            _bodies->_term->beginLazyCommit(connection);
        }
        const std::uint64_t id = _handle->id();
        if (!std::exchange(_hasRow, true))
            connection.add("INSERT INTO bodies VALUES ($1, 0, NULL, now())", {id});
        if (_key)
            connection.add("UPDATE bodies SET kept = $2, written = now() WHERE id = $1", {id, *_key});
        for (std::size_t done = 0; done < _pending.size(); done += 2 * chunkBytes) {
            const std::uint64_t start = _stored + done;
            const auto bytes = std::string_view(_pending).substr(done, 2 * chunkBytes);
            connection.add("INSERT INTO chunks (body, start, bytes, checksum) VALUES ($1, $2, $3, $4)",
                           {id, start, bytes, checksumOfChunk(id, start, bytes)});
        }
        connection.commit();
        _stored += _pending.size();
        _pending.clear();
    } catch (const StoreFull&) {
        throw;
    } catch (const StoreError& error) {
        // Whatever became of the chunks, no message has them.
        throw StoreAway(error.what());
    }

    const std::shared_ptr<Bodies> _bodies;
    std::shared_ptr<BodyFile> _handle;
    std::optional<std::uint64_t> _key;
    bool _hasRow = false;
    std::uint64_t _stored = 0;
    std::string _pending;
    RunningChecksum _checksum;
};

std::unique_ptr<BodyWriter> Bodies::create() {
    _term->check();
    return std::make_unique<Writer>(shared_from_this());
}

std::shared_ptr<BodyFile> Bodies::handle(std::int64_t id) {
    const std::lock_guard lock(_mutex);
    auto found = _handles[id].lock();
    if (!found)
        _handles[id] = found = std::make_shared<Handle>(shared_from_this(), id);
    return found;
}

void Bodies::close() {
    const std::lock_guard lock(_mutex);
    _resting.clear();
}

void Bodies::count(Connection& connection, const Batch& batch) {
    std::map<std::uint64_t, std::int64_t> changes;
    for (const Row& row : batch.added)
        if (const auto& file = row.message->body.file())
            ++changes[file->id()];
    for (const Row& row : batch.removed)
        if (const auto& file = row.message->body.file())
            --changes[file->id()];
    for (const auto& [id, change] : changes)
        if (id != 0 && change != 0)
            connection.add("SELECT use_body($1, $2)", {id, change});
}

bool Bodies::sweep(Connection& connection, Millis now) {
    if (now >= _nextExpiry) {
        _nextExpiry = now + hour;
        _term->beginLazyCommit(connection);
        connection.add("UPDATE bodies SET kept = NULL WHERE kept IS NOT NULL AND "
                       "written < now() - interval '7 days'");
        connection.commit();
        _mayHaveUnused = true;
    }
    if (!_mayHaveUnused.exchange(false))
        return false;

    // The handles are looked at last, as a writer has its own before it has a row.
    std::unique_lock lock(_mutex);
    const std::uint64_t limit = _handles.size() + 1;
    lock.unlock();
    const Rows unused = connection.query(
        "SELECT id FROM bodies WHERE coalesce(uses, 0) = 0 AND kept IS NULL ORDER BY id LIMIT $1", {limit});
    lock.lock();
    std::size_t row = 0;
    while (row < unused.size() && _handles.contains(unused.number(row, 0)))
        ++row;
    lock.unlock();
    if (row == unused.size())
        return false;

    const std::int64_t id = unused.number(row, 0);
    _mayHaveUnused = true;
    _term->beginLazyCommit(connection);
    connection.add("UPDATE bodies SET uses = NULL, kept = NULL WHERE id = $1 AND uses IS NOT NULL", {id});
    connection.add("DELETE FROM chunks WHERE body = $1 AND start = ANY (ARRAY("
                   "SELECT start FROM chunks WHERE body = $1 ORDER BY start LIMIT $2))",
                   {id, chunksPerSweep});
    connection.add("DELETE FROM bodies WHERE id = $1 AND NOT EXISTS (SELECT FROM chunks WHERE body = $1)",
                   {id});
    connection.commit();
    return true;
}

} // namespace waybill::postgres
