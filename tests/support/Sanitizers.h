#pragma once

#include <cppunit/extensions/HelperMacros.h>

#include <type_traits>

namespace waybill::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool isSanitized = true;
#else
constexpr bool isSanitized = false;
#endif

template <typename Cost>
void assertCostBelow(const Cost& cost, const std::type_identity_t<Cost>& limit,
                     const CppUnit::SourceLine& line) {
    if (!isSanitized)
        CppUnit::assertLess(limit, cost, line, "");
}

} // namespace waybill::test

/// Bounds resident memory or processor time. Under a sanitizer these are mostly its own, and are not judged.
#define ASSERT_COST_BELOW(cost, limit) ::waybill::test::assertCostBelow((cost), (limit), CPPUNIT_SOURCELINE())
