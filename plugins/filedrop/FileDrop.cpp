#include "container/Folders.h"
#include "container/Text.h"
#include "plugins/filedrop/DropFolder.h"
#include "plugins/sdk/Plugin.h"

namespace waybill::shipped {

class FileDrop : public sdk::Consumer {
public:
    void setDirectory(const std::filesystem::path& directory) { _directory = directory; }
    void setPattern(const std::string& pattern) { _pattern = NamePattern(pattern); }
    void setReplace(bool replace) { _replace = replace; }

    void validate() const override {
        if (_directory.empty())
            throw std::invalid_argument(
                "the setting 'directory' is required; give addConsumer a <New> that sets it");
    }

    /// Only the start creates the folder: one that vanishes later is a missing disk.
    void start() override {
        createFolder(_directory);
        DropFolder(_directory).removeAbandonedParts();
    }

    void onMessage(sdk::Message& message) {
        try {
            const Place place = _pattern.placeOf(message);
            if (!DropFolder(_directory).deliver(message, place, _replace))
                log().warning("message " + message.id() + " is not written: a newer one is already in " +
                              quote(place.name));
        } catch (const DiskError& error) {
            if (isFaultOfMessage(error.code()))
                throw;
            throw sdk::Unavailable(error.what());
        }
    }

private:
    /// A size or a name that this file system refuses must not hold up the queue for ever.
    static bool isFaultOfMessage(const std::error_code& code) {
        return code == std::errc::file_too_large || code == std::errc::filename_too_long ||
               code == std::errc::invalid_argument || code == std::errc::illegal_byte_sequence;
    }

    std::string _directory;
    NamePattern _pattern{"{name}"};
    bool _replace = false;
};

WAYBILL_PLUGIN(types) {
    sdk::addConsumer<FileDrop>(types, "waybill.FileDrop", "Writes messages into a folder.")
        .set("directory", &FileDrop::setDirectory, "The folder; required. It is created at the start.")
        .set("pattern", &FileDrop::setPattern,
             "The file's path in the folder, with {name}, {id}, {origin}, {queue}, {date} and {time}. "
             "Default: {name}.")
        .set("replace", &FileDrop::setReplace,
             "Replaces a file of the same name, unless that holds a newer message. Default: false.")
        .method("onMessage", &FileDrop::onMessage,
                "Writes the body to a file, adding the id to a name that is taken.");
    // Together these could overwrite any file below the folder.
    types.markReachesHost("waybill.FileDrop", "pattern");
    types.markReachesHost("waybill.FileDrop", "replace");
}

} // namespace waybill::shipped
