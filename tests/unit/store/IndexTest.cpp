#include "services/store/index/RunBuilder.h"
#include "services/store/index/RunMerger.h"
#include "services/store/index/Sieve.h"
#include "tests/support/Expect.h"
#include "tests/support/Scratch.h"

#include <algorithm>
#include <random>
#include <set>

namespace waybill::test {
namespace {

std::vector<IndexEntry> entriesOf(Database& database, std::int64_t run) {
    std::vector<IndexEntry> entries;
    for (RunReader reader(database, run, {}); reader.entry() != RunReader::end; reader.advance())
        entries.push_back(reader.entry());
    return entries;
}

} // namespace

class IndexTest : public CppUnit::TestFixture {
    CPPUNIT_TEST_SUITE(IndexTest);
    CPPUNIT_TEST(aMatchHasATermOfEachClue);
    CPPUNIT_TEST(theLastDigitsOfANumberAreTheFirstClue);
    CPPUNIT_TEST(termsAreThoseThatStoresHave);
    CPPUNIT_TEST(aWideRangeIsSiftedInSlicesAndNotWhereItIsEverywhere);
    CPPUNIT_TEST(aReaderFindsWhatWasWritten);
    CPPUNIT_TEST(mergedRunsHaveTheTermsOfTheirMessages);
    CPPUNIT_TEST_SUITE_END();

    void aMatchHasATermOfEachClue() {
        std::mt19937 random(1);
        const std::string letters("aA0\x01\x7F\xAA*\0\x80\xFF", 10);
        for (int round = 0; round < 20'000; ++round) {
            Message message;
            std::string pattern;
            const auto starEvery = 2 + random() % 100;
            for (auto size = 1 + random() % (round % 50 == 0 ? 1000 : 30); size > 0; --size) {
                const char letter =
                    random() % 4 == 0 ? letters[random() % letters.size()] : "bcdefghij"[random() % 9];
                message.name += letter;
                pattern +=
                    random() % starEvery == 0 ? std::string(1 + random() % 2, '*') : std::string{letter};
            }
            if (random() % 3 == 0)
                pattern.insert(pattern.begin(), '*');
            if (random() % 3 == 0)
                pattern += '*';
            CPPUNIT_ASSERT(matchesPattern(pattern, message.name));

            std::vector<Term> terms;
            addTerms(message, terms);
            const auto clues = cluesOf({.namePattern = pattern});
            ASSERT_IS(clues.empty(), pattern.find_first_not_of('*') == std::string::npos);
            CPPUNIT_ASSERT_LESSEQUAL(std::size_t{20}, clues.size());
            for (const Clue& clue : clues)
                CPPUNIT_ASSERT_MESSAGE(pattern, std::any_of(terms.begin(), terms.end(), [&](Term term) {
                                           return term >= clue.first && term <= clue.last;
                                       }));
        }
    }

    void theLastDigitsOfANumberAreTheFirstClue() {
        CPPUNIT_ASSERT(cluesOf({.namePattern = "INV_20270104_000612345.x*"}).at(0) ==
                       cluesOf({.namePattern = "*0612345*"}).at(0));
    }

    /// With other terms, the index of an existing store would hide its messages.
    void termsAreThoseThatStoresHave() {
        Message message;
        message.name = "Rechnung M\xC3\xBCller 2027-000123.xml";
        message.correlationId = "order 7";
        message.id = MessageId::of(1, 2, 3);
        std::vector<Term> terms;
        addTerms(message, terms);
        std::string text;
        for (const Term term : std::set(terms.begin(), terms.end()))
            text += std::to_string(term) + ' ';
        ASSERT_IS(std::to_string(checksumOf(text)), "14480085858322052878");
    }

    void aWideRangeIsSiftedInSlicesAndNotWhereItIsEverywhere() {
        const Scratch folder;
        Database database(folder.path() / "messages.db");
        const Run run{1, 0, 2'000'000};
        RunWriter writer(database, run.id);
        // Terms below 300 belong to the last thousand messages. Each message has one of the others.
        for (Term term = 0; term < 300; ++term)
            for (Sequence sequence = run.through - 999; sequence <= run.through; ++sequence)
                writer.add({term, sequence});
        constexpr Sequence others = 500'000;
        for (Sequence first = 1; first <= others; ++first)
            for (Sequence sequence = first; sequence <= run.through; sequence += others)
                writer.add({299 + first, sequence});
        writer.finish();

        Siftings siftings;
        std::size_t work = 0;
        const auto scan = [&](const Clue& range, Sequence after) {
            Sieve sieve(database, siftings, run, {range}, after);
            const Sequence next = sieve.nextAfter(after);
            sieve.siftOn();
            work += sieve.takeWork();
            return next;
        };
        for (Sequence after = 0; after < 3; ++after)
            ASSERT_IS(scan({0, 299}, after), after + 1);
        ASSERT_IS(scan({0, 299}, 3), run.through - 999);

        work = 0;
        for (Sequence after = 0; after < run.through; after += 4096)
            ASSERT_IS(scan({300, 299 + others}, after), after + 1);
        CPPUNIT_ASSERT_LESS(std::size_t{run.through / 4}, work);
    }

    void aReaderFindsWhatWasWritten() {
        const Scratch folder;
        Database database(folder.path() / "messages.db");
        std::mt19937_64 random(2);
        const auto anyEntry = [&] {
            return IndexEntry{random() % 2 == 0 ? random() % 3 : random() >> (64 - termBits),
                              1 + (random() >> (20 + random() % 40))};
        };
        std::set<IndexEntry> entries{{RunReader::end.term - 1, 1}};
        while (entries.size() < 50'000)
            entries.insert(anyEntry());
        // Two of them want the same keys.
        for (const std::int64_t run : {1, 2, 3, 2 + (1 << 20)}) {
            RunWriter writer(database, run);
            for (const IndexEntry& entry : entries) {
                writer.add(entry);
                if (random() % 5000 == 0)
                    writer.finish();
            }
            writer.finish();
        }
        CPPUNIT_ASSERT(entriesOf(database, 2) == std::vector(entries.begin(), entries.end()));
        // A longer row would take a second page of the database.
        CPPUNIT_ASSERT(database.number("SELECT max(length(entries)) FROM index_pages") < 8120);

        for (int round = 0; round < 200; ++round) {
            IndexEntry wanted = anyEntry();
            RunReader reader(database, 2 + (round % 2 << 20), wanted);
            for (auto expected = entries.lower_bound(wanted); expected != entries.end();) {
                CPPUNIT_ASSERT(reader.entry() == *expected);
                for (auto steps = random() % (std::size_t{1} << random() % 14);
                     steps > 0 && std::next(expected) != entries.end(); --steps)
                    ++expected;
                wanted = {expected->term, expected->sequence + random() % 2};
                expected = entries.lower_bound(wanted);
                reader.skipTo(wanted);
            }
            CPPUNIT_ASSERT(reader.entry() == RunReader::end);
        }

        database.run("UPDATE index_pages SET entries = substr(entries, 1, length(entries) - 1)");
        ASSERT_CONTAINS(errorOf([&] { entriesOf(database, 2); }), "the store is damaged");
    }

    void mergedRunsHaveTheTermsOfTheirMessages() {
        const Scratch folder;
        Database database(folder.path() / "messages.db");
        std::mt19937 random(3);
        constexpr Sequence first = 700;
        std::set<IndexEntry> expected;
        std::vector<std::int64_t> runs;
        Message message;
        while (runs.size() < RunMerger::mostSources) {
            RunBuilder builder;
            for (auto count = random() % 20; count > 0; --count) {
                message.sequence += 1 + random() % 100;
                message.name = std::string(random() % 12, 'a') + std::to_string(random() % 1000);
                builder.add(message);
                std::vector<Term> terms;
                addTerms(message, terms);
                for (const Term term : terms)
                    if (message.sequence >= first)
                        expected.insert({term, message.sequence});
            }
            builder.sort();
            runs.push_back(static_cast<std::int64_t>(runs.size()) + 1);
            builder.write(0, builder.entries(), {database, runs.back()});
        }
        RunMerger merger(database, runs, first);
        while (merger.copy(1 + random() % 3000, {database, 0})) {
        }
        ASSERT_IS(merger.copied(), expected.size());
        CPPUNIT_ASSERT(entriesOf(database, 0) == std::vector(expected.begin(), expected.end()));
    }
};

CPPUNIT_TEST_SUITE_REGISTRATION(IndexTest);

} // namespace waybill::test
