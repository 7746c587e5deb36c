#pragma once

#include <array>
#include <cstdint>

namespace waybill::postgres {

/// Version 1, in one transaction, which two servers may try at once. docs/hub.md explains the tables.
inline constexpr std::array schemaStatements{
    "SELECT pg_advisory_xact_lock(hashtext(current_setting('search_path')))",
    R"(DO $$ BEGIN
        IF to_regnamespace(current_setting('search_path')) IS NULL THEN
            EXECUTE 'CREATE SCHEMA ' || current_setting('search_path');
        END IF;
    END $$)",

    // A change of the ticket, which is a key, waits for the commits that hold it. A renewal does not.
    R"(CREATE TABLE IF NOT EXISTS lease (
        version bigint NOT NULL, term bigint NOT NULL, ticket bigint PRIMARY KEY, expires timestamptz NOT NULL,
        holder text NOT NULL, connections text NOT NULL))",
    "INSERT INTO lease SELECT 1, 0, 0, '-infinity', '', '' WHERE NOT EXISTS (SELECT FROM lease)",
    R"(CREATE OR REPLACE FUNCTION hold_term(bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
        PERFORM FROM lease WHERE ticket = $1 FOR KEY SHARE;
        IF NOT FOUND THEN RAISE 'another server has begun a term'; END IF;
    END $$)",

    R"(CREATE TABLE IF NOT EXISTS lanes (
        id bigint PRIMARY KEY, link bytea NOT NULL, server bytea NOT NULL, queue bytea NOT NULL,
        slot bigint NOT NULL, messages bigint NOT NULL, bytes bigint NOT NULL, last_sequence bigint NOT NULL,
        handovers bytea NOT NULL, head bigint NOT NULL, labelled bigint NOT NULL DEFAULT 0)
        WITH (fillfactor = 50))",

    R"(CREATE TABLE IF NOT EXISTS messages (
        key bigint PRIMARY KEY, timer bigint, header bytea NOT NULL, body bytea NOT NULL)
        WITH (toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0,
              toast.autovacuum_vacuum_scale_factor = 0.02, toast.autovacuum_vacuum_cost_delay = 0))",
    "ALTER TABLE messages ALTER body SET STORAGE EXTERNAL",
    "CREATE INDEX IF NOT EXISTS timers ON messages (timer, key) WHERE timer IS NOT NULL",

    R"(CREATE TABLE IF NOT EXISTS labels (entry bytea PRIMARY KEY)
        WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_cost_delay = 0))",

    R"(CREATE TABLE IF NOT EXISTS records (
        key bytea PRIMARY KEY, long_name bytea, value bytea NOT NULL, keep_until bigint))",
    "CREATE INDEX IF NOT EXISTS records_by_age ON records (keep_until) WHERE keep_until IS NOT NULL",

    "CREATE TABLE IF NOT EXISTS history (place bigint PRIMARY KEY, piece bytea NOT NULL)",
    "ALTER TABLE history ALTER piece SET STORAGE EXTERNAL",

    // `uses` is null once the body is being deleted, and `kept` is the key of an upload that may go on.
    R"(CREATE TABLE IF NOT EXISTS bodies (
        id bigint PRIMARY KEY, uses bigint, kept bigint, written timestamptz NOT NULL))",
    "CREATE INDEX IF NOT EXISTS kept_bodies ON bodies (kept) WHERE kept IS NOT NULL",
    "CREATE INDEX IF NOT EXISTS unused_bodies ON bodies (id) WHERE coalesce(uses, 0) = 0 AND kept IS NULL",
    R"(CREATE OR REPLACE FUNCTION use_body(bigint, bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
        UPDATE bodies SET uses = uses + $2 WHERE id = $1 AND uses IS NOT NULL;
        IF NOT FOUND AND $2 > 0 THEN RAISE 'a large body has gone before its message was stored'; END IF;
    END $$)",
    R"(CREATE TABLE IF NOT EXISTS chunks (
        body bigint REFERENCES bodies, start bigint, bytes bytea NOT NULL, PRIMARY KEY (body, start))
        WITH (toast.autovacuum_vacuum_scale_factor = 0.02, toast.autovacuum_vacuum_cost_delay = 0))",
    "ALTER TABLE chunks ALTER bytes SET STORAGE EXTERNAL",
};

/// The first leads from version 1 to 2, and so on. They run as a term begins, and must bear a repeat.
inline constexpr std::array upgradeStatements{
    "ALTER TABLE chunks ADD IF NOT EXISTS checksum bigint",
};

inline constexpr std::int64_t schemaVersion = 1 + upgradeStatements.size();

} // namespace waybill::postgres
