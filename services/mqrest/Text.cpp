#include "services/mqrest/Text.h"

#include "container/Text.h"
#include "services/mqrest/Properties.h"
#include "services/mqrest/RestError.h"
#include "services/net/Ascii.h"

#include <Poco/UTF8Encoding.h>

#include <bit>
#include <cstring>
#include <utility>

namespace waybill::mqrest {
namespace {

constexpr std::string_view formatNote = "format";
constexpr std::string_view textFormat = "MQSTR";
constexpr std::size_t longestCharacter = 4;
constexpr std::size_t pieceBytes = 1 << 20;

constexpr std::array<std::string_view, 5> binaryFamilies{"audio", "font", "image", "model", "video"};
/// Of `application`, also after `x-` or `+`.
constexpr std::array<std::string_view, 22> binarySubtypes{"7z-compressed",
                                                          "avro",
                                                          "binary",
                                                          "bson",
                                                          "bzip2",
                                                          "cbor",
                                                          "gzip",
                                                          "java-archive",
                                                          "java-serialized-object",
                                                          "msgpack",
                                                          "msword",
                                                          "octet-stream",
                                                          "pdf",
                                                          "pkcs12",
                                                          "pkcs7-mime",
                                                          "protobuf",
                                                          "tar",
                                                          "wasm",
                                                          "xz",
                                                          "zip",
                                                          "zip-compressed",
                                                          "zstd"};

bool startsWith(std::string_view text, std::string_view prefix) {
    return equalsIgnoringCase(text.substr(0, prefix.size()), prefix);
}

bool isAmong(std::string_view word, std::span<const std::string_view> words) {
    return std::any_of(words.begin(), words.end(),
                       [word](auto one) { return equalsIgnoringCase(word, one); });
}

/// `family/subtype; charset=...`, as views into it.
struct MediaType {
    explicit MediaType(std::string_view text) {
        const auto type = trimBlanks(text.substr(0, text.find(';')));
        family = type.substr(0, type.find('/'));
        syntax = type.substr(type.find_last_of("/+") + 1);
        if (startsWith(syntax, "x-"))
            syntax.remove_prefix(2);
        for (auto end = text.find(';'); end != std::string_view::npos; end = text.find(';')) {
            text = trimBlanks(text.substr(end + 1));
            if (constexpr std::string_view name = "charset="; startsWith(text, name))
                charset = trimBlanks(text.substr(name.size(), text.find(';') - name.size()));
        }
        if (charset.size() >= 2 && charset.front() == '"' && charset.back() == '"')
            charset = charset.substr(1, charset.size() - 2);
    }

    bool isText() const {
        return equalsIgnoringCase(family, "text") || equalsIgnoringCase(syntax, "json") ||
               equalsIgnoringCase(syntax, "xml");
    }

    /// Text in UTF-16 often passes for UTF-8.
    bool isBinary() const {
        return startsWith(charset, "utf-16") || startsWith(charset, "utf-32") ||
               (!isText() && (isAmong(family, binaryFamilies) || isAmong(syntax, binarySubtypes)));
    }

    std::string_view family;
    /// The subtype, or its suffix after `+`.
    std::string_view syntax;
    std::string_view charset;
};

/// How many bytes at the start are whole characters.
std::size_t validPrefix(std::string_view bytes) {
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    std::size_t at = 0;
    while (at < bytes.size()) {
        if (std::array<std::uint64_t, 2> words{}; bytes.size() - at >= sizeof words) {
            std::memcpy(words.data(), data + at, sizeof words);
            if (((words[0] | words[1]) & 0x8080'8080'8080'8080) == 0) {
                at += sizeof words;
                continue;
            }
        }
        const int length = std::max(std::countl_one(data[at]), 1);
        if (data[at] >= 0x80 &&
            (std::cmp_less(bytes.size() - at, length) || !Poco::UTF8Encoding::isLegal(data + at, length)))
            break;
        at += length;
    }
    return at;
}

} // namespace

bool isUtf8(std::string_view bytes) {
    return validPrefix(bytes) == bytes.size();
}

bool hasUtf8Body(const Message& message, const std::atomic<bool>& abandoned) {
    BodyStream stream(message);
    std::string rest;
    while (!abandoned && rest.size() < longestCharacter && stream.offset() < message.body.size()) {
        rest += stream.take(pieceBytes);
        rest.erase(0, validPrefix(rest));
    }
    return rest.empty() && stream.offset() == message.body.size();
}

void requireTextType(std::string_view contentType) {
    const MediaType type(contentType);
    if (!contentType.empty() && !type.isText())
        throw RestError(faults::badMediaType, quote(contentType) + " is not a type of text");
    if (constexpr std::array<std::string_view, 4> utf8{"", "utf-8", "utf8", "us-ascii"};
        !isAmong(type.charset, utf8))
        throw RestError(faults::badCharset, "the character set " + quote(type.charset) + " is not UTF-8");
}

void vouchForText(Put& put) {
    if ((put.body.file() || !isUtf8(put.body.bytes())) && noteOf(put.envelope, formatNote) != textFormat)
        addNote(put.envelope, formatNote, textFormat);
}

Textual textuality(const Message& message) {
    if (noteOf(message, formatNote) == textFormat)
        return Textual::Yes;
    if (MediaType(message.contentType).isBinary())
        return Textual::No;
    if (message.body.file())
        return Textual::Unread;
    return isUtf8(message.body.bytes()) ? Textual::Yes : Textual::No;
}

} // namespace waybill::mqrest
