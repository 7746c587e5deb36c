SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA fixture;
CREATE FUNCTION fixture.hold_term(bigint) RETURNS void
    LANGUAGE plpgsql
    AS $_$ BEGIN
        PERFORM FROM lease WHERE ticket = $1 FOR KEY SHARE;
        IF NOT FOUND THEN RAISE 'another server has begun a term'; END IF;
    END $_$;
CREATE FUNCTION fixture.use_body(bigint, bigint) RETURNS void
    LANGUAGE plpgsql
    AS $_$ BEGIN
        UPDATE bodies SET uses = uses + $2 WHERE id = $1 AND uses IS NOT NULL;
        IF NOT FOUND AND $2 > 0 THEN RAISE 'a large body has gone before its message was stored'; END IF;
    END $_$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE fixture.bodies (
    id bigint NOT NULL,
    uses bigint,
    kept bigint,
    written timestamp with time zone NOT NULL
);
CREATE TABLE fixture.chunks (
    body bigint NOT NULL,
    start bigint NOT NULL,
    bytes bytea NOT NULL
)
WITH (toast.autovacuum_vacuum_scale_factor='0.02', toast.autovacuum_vacuum_cost_delay='0');
ALTER TABLE ONLY fixture.chunks ALTER COLUMN bytes SET STORAGE EXTERNAL;
CREATE TABLE fixture.history (
    place bigint NOT NULL,
    piece bytea NOT NULL
);
ALTER TABLE ONLY fixture.history ALTER COLUMN piece SET STORAGE EXTERNAL;
CREATE TABLE fixture.labels (
    entry bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_cost_delay='0');
CREATE TABLE fixture.lanes (
    id bigint NOT NULL,
    link bytea NOT NULL,
    server bytea NOT NULL,
    queue bytea NOT NULL,
    slot bigint NOT NULL,
    messages bigint NOT NULL,
    bytes bigint NOT NULL,
    last_sequence bigint NOT NULL,
    handovers bytea NOT NULL,
    head bigint NOT NULL,
    labelled bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE fixture.lease (
    version bigint NOT NULL,
    term bigint NOT NULL,
    ticket bigint NOT NULL,
    expires timestamp with time zone NOT NULL,
    holder text NOT NULL,
    connections text NOT NULL
);
CREATE TABLE fixture.messages (
    key bigint NOT NULL,
    timer bigint,
    header bytea NOT NULL,
    body bytea NOT NULL
)
WITH (toast_tuple_target='8160', autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_cost_delay='0', toast.autovacuum_vacuum_scale_factor='0.02', toast.autovacuum_vacuum_cost_delay='0');
ALTER TABLE ONLY fixture.messages ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE fixture.records (
    key bytea NOT NULL,
    long_name bytea,
    value bytea NOT NULL,
    keep_until bigint
);
INSERT INTO fixture.bodies VALUES (5461999055257605344, 1, NULL, '2027-01-04 17:27:20.836547+00');
INSERT INTO fixture.chunks VALUES (5461999055257605344, 0, convert_to(repeat('L', 1048576), 'UTF8'));
INSERT INTO fixture.chunks VALUES (5461999055257605344, 1048576, convert_to(repeat('L', 51424), 'UTF8'));
INSERT INTO fixture.history VALUES (50, '\x0180e48acfdf3100000151000018285fc1b7afacd3b5000000000000044d0000018df9e2b20004646f6e6500040001410000');
INSERT INTO fixture.history VALUES (121, '\x0380e48acfdf31000001511172656a65637465643a206e6f20676f6f640018285fc1b7afacd3b5000000000000044e0000018df9e2b2010872656a656374656400080001410000');
INSERT INTO fixture.labels VALUES ('\x0000006e6b6570743000018df9e2b200');
INSERT INTO fixture.labels VALUES ('\x00000065307470656b00018df9e2b200');
INSERT INTO fixture.labels VALUES ('\x0000006e6b65707435303000018df9e2b3f4');
INSERT INTO fixture.labels VALUES ('\x000000653030357470656b00018df9e2b3f4');
INSERT INTO fixture.labels VALUES ('\x0000006e6b6570743130303000018df9e2b5e8');
INSERT INTO fixture.labels VALUES ('\x00000065303030317470656b00018df9e2b5e8');
INSERT INTO fixture.labels VALUES ('\x000003733137303932393434303030303200018df9e2b203');
INSERT INTO fixture.lanes VALUES (0, '\x', '\x', '\x44656570', 4, 3, 20, 1709294401099, '\x', 1709294399999, 1709294401023);
INSERT INTO fixture.lanes VALUES (2, '\x', '\x', '\x446561644c657474657273', 4, 1, 8, 1709294400000, '\x', 1709294399999, 0);
INSERT INTO fixture.lanes VALUES (4, '\x', '\x', '\x51', 7, 1, 10, 1709294400004, '\x', 1709294400003, 0);
INSERT INTO fixture.lanes VALUES (1, '\x', '\x', '\x51', 4, 1, 1100000, 1709294400005, '\x', 1709294400004, 0);
INSERT INTO fixture.lanes VALUES (3, '\x', '\x', '\x51', 10, 2, 13, 1709294400006, '\x', 1709294400002, 0);
INSERT INTO fixture.lanes VALUES (5, '\x466172', '\x466172', '\x4f7264657273', 4, 1, 0, 1709294400000, '\x034661720980e48acfdf31000003466172', 1709294399999, 0);
INSERT INTO fixture.lease VALUES (1, 1, 3444810935467325609, '-infinity', '', 'waybill 50F6C839281E72B8');
INSERT INTO fixture.messages VALUES (-9223370327560375808, NULL, '\x18285fc1b7afacd3b500000000000000010000018df9e2b200056b65707430000480e48acfdf31014100000000000000000005d5d4d9cc90a6e794650000b5a7b3fdfab6f0af280000000000000000b3b989879b249907', '\x676f6e6530');
INSERT INTO fixture.messages VALUES (-9223370327560375308, NULL, '\x18285fc1b7afacd3b500000000000001f50000018df9e2b3f4076b657074353030000480e48acfdf31014100000000000000000007d29adb8bd0d8b1a3ac010000b5a7b3fdfab6f0af280000000000000000a728aa178cb6503f', '\x676f6e65353030');
INSERT INTO fixture.messages VALUES (-9223370327560374808, NULL, '\x18285fc1b7afacd3b500000000000003e90000018df9e2b5e8086b65707431303030000480e48acfdf31014100000000000000000008bf87e2b79ef1878aa0010000b5a7b3fdfab6f0af280000000000000000730f3f60fafd262f', '\x676f6e6531303030');
INSERT INTO fixture.messages VALUES (-9223335143188286976, NULL, '\x18285fc1b7afacd3b5000000000000044e0000018df9e2b2010872656a6563746564000480e48acfdf31014100000000000000000008badfb699a984becb100000b5a7b3fdfab6f0af2800000001000000011172656a65637465643a206e6f20676f6f6400015180e48acfdf31662a7efea8528119', '\x72656a6563746564');
INSERT INTO fixture.messages VALUES (-9223317551002242557, 1709294401000, '\x18285fc1b7afacd3b5000000000000044f0000018df9e2b202066661696c6564000480e48acfdf31014100000000000000000006daf4aabdb2a5b2ab350001b5a7b3fdfab6f0af28e8eb8acfdf3100000101e8eb8acfdf31076e6f20676f6f6400daff54211318f3c0', '\x6661696c6564');
INSERT INTO fixture.messages VALUES (-9223299958816198140, 1709380800000, '\x18285fc1b7afacd3b500000000000004500000018df9e2b20407696e766f696365000780e48acfdf31014108746578742f786d6c086f726465722031320473686f70075265706c6965730a637573746f6d65722033000105746f74616c0431322e350700000adad7b09395e28d8794010000b5a7b3fdfab6f0af2800809ca4f8df31010000000000bc4e0e3e4bf27af5', '\x3c696e766f6963652f3e');
INSERT INTO fixture.messages VALUES (-9223352735374331387, NULL, '\x18285fc1b7afacd3b500000000000004510000018df9e2b205056c61726765000480e48acfdf310141000000000000000000e09143c390f38880b09cbe63e0a998e1bae6bae64b00b5a7b3fdfab6f0af280000000000000000b5f52b19c7a1c759', '\x');
INSERT INTO fixture.messages VALUES (-9223317551002242554, 1709298000000, '\x18285fc1b7afacd3b500000000000004520000018df9e2b2060764656c61796564000480e48acfdf3101410000000000000000000785a0c292e3b3a1ef270000b5a7b3fdfab6f0af2880c1e6d0df310000000000000025173382da211ece', '\x64656c61796564');
INSERT INTO fixture.messages VALUES (-9223282366630153728, NULL, '\x18285fc1b7afacd3b500000000000004530000018df9e2b2000473656e74000480e48acfdf31014100000000000000000000c2a9cec6d380a0832d0000b5a7b3fdfab6f0af280000000000000000a97a6c5976161cd9', '\x');
INSERT INTO fixture.records VALUES ('\x0165706f636873', NULL, '\xb5a7b3fdfab6f0af28b5a7b3fdfab6f0af28', NULL);
INSERT INTO fixture.records VALUES ('\x0174696d656c696e65', NULL, '\x0080e48acfdf3100', NULL);
INSERT INTO fixture.records VALUES ('\x0500015100d8046b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b9c401df0ca2e70b77aa4ba76417741dc3efe3c9ae10a0438fc68ee18709203f1', '\x00015100d8046b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b6b', '\x00130adad7b09395e28d87940107696e766f69636518285fc1b7afacd3b500000000000004500000018df9e2b20484e48acfdf3101', 1709380800000);
INSERT INTO fixture.records VALUES ('\x02707574732044656570', NULL, '\x706175736564', NULL);
ALTER TABLE ONLY fixture.bodies
    ADD CONSTRAINT bodies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY fixture.chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (body, start);
ALTER TABLE ONLY fixture.history
    ADD CONSTRAINT history_pkey PRIMARY KEY (place);
ALTER TABLE ONLY fixture.labels
    ADD CONSTRAINT labels_pkey PRIMARY KEY (entry);
ALTER TABLE ONLY fixture.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY fixture.lease
    ADD CONSTRAINT lease_pkey PRIMARY KEY (ticket);
ALTER TABLE ONLY fixture.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (key);
ALTER TABLE ONLY fixture.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (key);
CREATE INDEX kept_bodies ON fixture.bodies USING btree (kept) WHERE (kept IS NOT NULL);
CREATE INDEX records_by_age ON fixture.records USING btree (keep_until) WHERE (keep_until IS NOT NULL);
CREATE INDEX timers ON fixture.messages USING btree (timer, key) WHERE (timer IS NOT NULL);
CREATE INDEX unused_bodies ON fixture.bodies USING btree (id) WHERE ((COALESCE(uses, (0)::bigint) = 0) AND (kept IS NULL));
ALTER TABLE ONLY fixture.chunks
    ADD CONSTRAINT chunks_body_fkey FOREIGN KEY (body) REFERENCES fixture.bodies(id);
