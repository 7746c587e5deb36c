#pragma once

#include <libpq-fe.h>

namespace waybill::postgres {

// clang-format off
#define WAYBILL_LIBPQ_FUNCTIONS(each)                                                                        \
    each(PQclear) each(PQconnectdbParams) each(PQconsumeInput) each(PQenterPipelineMode)                     \
    each(PQerrorMessage) each(PQfinish) each(PQflush) each(PQgetResult) each(PQgetisnull) each(PQgetlength)  \
    each(PQgetvalue) each(PQhost) each(PQhostaddr) each(PQisBusy) each(PQntuples) each(PQpipelineSync)       \
    each(PQport) each(PQresultErrorField) each(PQresultStatus) each(PQsendPrepare) each(PQsendQueryPrepared) \
    each(PQserverVersion) each(PQsetNoticeReceiver) each(PQsetnonblocking) each(PQsocket) each(PQstatus)
// clang-format on

/// It is loaded at its first use, since it and the twenty libraries that it needs take 4 MB of memory.
struct Libpq {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name
#define WAYBILL_DECLARE(name) decltype(&::name) name = nullptr;
    WAYBILL_LIBPQ_FUNCTIONS(WAYBILL_DECLARE)
#undef WAYBILL_DECLARE
};

/// Throws StoreError if it is not installed.
const Libpq& libpq();

} // namespace waybill::postgres
