#pragma once

#include <array>

namespace waybill {

/// Marks the file as a Waybill store: "WAYB".
inline constexpr int applicationId = 0x57415942;

/// Script n takes a store from schema version n to n + 1. A released script never changes.
/// docs/architecture.md explains the tables. repair/CatalogueRemains reads them without migrating.
inline constexpr std::array migrations{
    R"(
CREATE TABLE lanes (
    id INTEGER PRIMARY KEY,
    link BLOB NOT NULL, server BLOB NOT NULL, queue BLOB NOT NULL, slot INTEGER NOT NULL,
    messages INTEGER NOT NULL, bytes INTEGER NOT NULL,
    last_sequence INTEGER NOT NULL, handovers BLOB NOT NULL);

CREATE TABLE journal (salt INTEGER NOT NULL, segment INTEGER NOT NULL, offset INTEGER NOT NULL);

CREATE TABLE segments (
    id INTEGER PRIMARY KEY, size INTEGER NOT NULL, used INTEGER NOT NULL,
    percent INTEGER AS ((used * 100 + size - 1) / size));
CREATE INDEX segments_by_use ON segments (percent);

CREATE TABLE messages (
    key INTEGER PRIMARY KEY, segment INTEGER NOT NULL, offset INTEGER NOT NULL, size INTEGER NOT NULL,
    header BLOB NOT NULL, body BLOB NOT NULL);

CREATE TABLE stamps (key INTEGER PRIMARY KEY, sequence INTEGER NOT NULL);

CREATE TABLE timers (
    at INTEGER, lane INTEGER, sequence INTEGER,
    PRIMARY KEY (at, lane, sequence)) WITHOUT ROWID;

CREATE TABLE records (
    kind INTEGER, name BLOB, value BLOB NOT NULL, keep_until INTEGER NOT NULL,
    PRIMARY KEY (kind, name)) WITHOUT ROWID;
CREATE INDEX records_by_age ON records (keep_until);

CREATE TABLE history (place INTEGER PRIMARY KEY, piece BLOB NOT NULL);

CREATE TABLE files (id INTEGER PRIMARY KEY, uses INTEGER NOT NULL);
CREATE INDEX unused_files ON files (id) WHERE uses = 0;

CREATE TABLE index_runs (
    id INTEGER PRIMARY KEY, lane INTEGER NOT NULL,
    after INTEGER NOT NULL, through INTEGER NOT NULL, entries INTEGER NOT NULL, dropped INTEGER NOT NULL);

CREATE TABLE index_entries (
    run INTEGER, key BLOB, sequence INTEGER,
    PRIMARY KEY (run, key, sequence)) WITHOUT ROWID;)",
    R"(
DROP TABLE index_entries;
DELETE FROM index_runs;

CREATE TABLE index_pages (
    key INTEGER PRIMARY KEY,
    run INTEGER NOT NULL, term INTEGER NOT NULL, sequence INTEGER NOT NULL, entries BLOB NOT NULL);
CREATE INDEX index_pages_by_last_entry ON index_pages (run, term, sequence);)",
};

} // namespace waybill
