#include "services/net/tls/SiteAuthority.h"

#include "container/Folders.h"
#include "container/SourceFiles.h"
#include "container/Text.h"
#include "container/edit/FileReplacement.h"
#include "services/net/Address.h"
#include "services/net/Ascii.h"
#include "services/net/tls/Signing.h"

#include <fcntl.h>
#include <unistd.h>

namespace waybill {
namespace {

namespace fs = std::filesystem;
using namespace openssl;

constexpr std::string_view ownName = "authority";
constexpr std::size_t longestSiteName = 64;
constexpr std::size_t longestAddress = 253;
constexpr std::size_t mostAddresses = 100;
constexpr mode_t forOwner = 0600;
constexpr mode_t forAll = 0644;

class Draft {
public:
    Draft(const fs::path& path, mode_t mode)
        : _path(path), _descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) {
        check(_descriptor >= 0);
    }
    ~Draft() { close(_descriptor); }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    void writeAndSync(std::string_view bytes) const {
        while (!bytes.empty()) {
            const ssize_t count = write(_descriptor, bytes.data(), bytes.size());
            check(count > 0);
            bytes.remove_prefix(count);
        }
        check(fsync(_descriptor) == 0);
    }

private:
    void check(bool succeeded) const {
        if (!succeeded)
            throw std::system_error(errno, std::generic_category(), "cannot write " + _path.string());
    }

    const fs::path _path;
    const int _descriptor;
};

/// A reader finds the old content or the new, never a part.
void store(const fs::path& file, std::string_view bytes, mode_t mode) {
    const fs::path draft = file.string() + ".new";
    fs::remove(draft);
    Draft(draft, mode).writeAndSync(bytes);
    fs::rename(draft, file);
    syncFolder(file.parent_path());
}

void refuseToReplace(const fs::path& certificate, const std::string& remedy) {
    for (const auto& file : {certificate, keyFileBeside(certificate)})
        if (fs::exists(fs::symlink_status(file)))
            throw std::runtime_error(file.string() + " exists already; " + remedy);
}

bool isPlainName(std::string_view text, std::size_t longest, std::string_view punctuation = ".-_") {
    const auto allowed = [&](char letter) {
        return Poco::Ascii::isAlphaNumeric(letter) || punctuation.find(letter) != std::string_view::npos;
    };
    return !text.empty() && text.size() <= longest && Poco::Ascii::isAlphaNumeric(text.front()) &&
           text.back() != '.' && std::all_of(text.begin(), text.end(), allowed);
}

void checkAddresses(const SiteRequest& site) {
    if (site.hosts.size() + site.emails.size() > mostAddresses)
        throw std::invalid_argument("a certificate holds at most " + std::to_string(mostAddresses) +
                                    " addresses");
    for (const std::string_view host : site.hosts)
        if (!IpAddress::parse(host) &&
            !isPlainName(host.substr(host.starts_with("*.") ? 2 : 0), longestAddress))
            throw std::invalid_argument(
                "wanted a host name or an IP address, with no scheme or port; found " + quote(host));
    for (const std::string_view email : site.emails)
        if (const auto at = email.find('@'); at == std::string_view::npos ||
                                             !isPlainName(email.substr(0, at), longestAddress, ".-_+'") ||
                                             !isPlainName(email.substr(at + 1), longestAddress))
            throw std::invalid_argument("wanted an e-mail address; found " + quote(email));
}

/// The authority's files, which no other command changes meanwhile.
class Records {
public:
    explicit Records(const fs::path& certificate) : _folder(certificate.parent_path()), _lock(_folder) {
        signer = readIdentity(certificate, {});
        auto lists = readAuthority(certificate).revocations;
        // A new list in its place would bring back every certificate that was revoked.
        if (lists.empty())
            throw std::runtime_error(revocationFileBeside(certificate).string() + " is missing; restore it");
        revocations = std::move(lists.back());
    }

    /// The copy is stored first, so that no certificate exists that could not be revoked.
    void publish(const X509& certificate, const fs::path& file) const {
        const fs::path copies = copiesOf(file.stem());
        createFolder(copies);
        const std::string pem = toPem(certificate);
        store(copies / (contentHash(pem) + ".pem"), pem, forAll);
        store(file, pem, forAll);
    }

    /// Those issued under the name that are not revoked. Throws if none was ever issued.
    std::vector<Certificate> standing(const std::string& name) const {
        if (!fs::exists(copiesOf(name)))
            throw std::runtime_error("the authority in " + _folder.string() +
                                     " has issued no certificate for " + quote(name));
        std::vector<Certificate> found;
        for (const auto& copy : fs::directory_iterator(copiesOf(name)))
            if (copy.path().extension() == ".pem")
                for (auto& certificate : readCertificates(copy.path()))
                    if (X509_REVOKED* entry = nullptr;
                        !X509_CRL_get0_by_cert(revocations.get(), &entry, certificate.get()))
                        found.push_back(std::move(certificate));
        return found;
    }

    Identity signer;
    RevocationList revocations;

private:
    fs::path copiesOf(const fs::path& name) const { return _folder / "issued" / name; }

    const fs::path _folder;
    const FolderLock _lock;
};

fs::path certificateIn(const fs::path& folder, std::string_view name) {
    if (folder.empty())
        throw std::invalid_argument("the name of the authority's folder is empty");
    return folder / (std::string(name) + ".pem");
}

} // namespace

SiteAuthority SiteAuthority::create(const fs::path& folder, Days lifetime) {
    const fs::path file = certificateIn(folder, ownName);
    createFolder(folder);
    const FolderLock lock(folder);
    refuseToReplace(file, "a new authority needs a folder of its own");

    Identity signer{{}, makeKey()};
    signer.chain.push_back(makeAuthorityCertificate(*signer.key, lifetime));
    store(keyFileBeside(file), toPem(*signer.key), forOwner);
    store(revocationFileBeside(file), toPem(*makeRevocationList(signer, nullptr, {})), forAll);
    store(file, toPem(*signer.chain.front()), forAll);
    return SiteAuthority(folder);
}

SiteAuthority::SiteAuthority(fs::path folder) : _folder(std::move(folder)) {
    if (!fs::exists(certificateFile()))
        throw std::runtime_error("there is no authority in " + _folder.string() +
                                 "; 'waybill cert init' makes one");
}

fs::path SiteAuthority::certificateFile() const {
    return certificateIn(_folder, ownName);
}

fs::path SiteAuthority::revocationFile() const {
    return revocationFileBeside(certificateFile());
}

fs::path SiteAuthority::siteFile(const std::string& name) const {
    if (!isPlainName(name, longestSiteName) || equalsIgnoringCase(name, ownName))
        throw std::invalid_argument(
            "a site's name has 1 to 64 letters, digits and . - _, begins with a letter or "
            "digit, and is not 'authority'; found " +
            quote(name));
    return certificateIn(_folder, name);
}

fs::path SiteAuthority::issue(const SiteRequest& site, Days lifetime) const {
    fs::path file = siteFile(site.name);
    checkAddresses(site);
    const Records records(certificateFile());
    refuseToReplace(file, "renew the certificate, or remove its .pem and .key files to get a new key");

    const Key key = makeKey();
    const auto certificate =
        makeSiteCertificate(records.signer, *key, site.name,
                            site.hosts.empty() ? std::vector{site.name} : site.hosts, site.emails, lifetime);
    store(keyFileBeside(file), toPem(*key), forOwner);
    records.publish(*certificate, file);
    return file;
}

fs::path SiteAuthority::renew(const std::string& name, Days lifetime) const {
    fs::path file = siteFile(name);
    const Records records(certificateFile());
    const auto standing = records.standing(name);
    const Certificate earlier = std::move(readCertificates(file).front());
    const auto isEarlier = [&](const Certificate& other) {
        return X509_cmp(other.get(), earlier.get()) == 0;
    };
    if (std::none_of(standing.begin(), standing.end(), isEarlier))
        throw std::runtime_error(file.string() + " is revoked, or not from this authority; issue a new one");
    records.publish(*renewCertificate(records.signer, *earlier, lifetime), file);
    return file;
}

std::size_t SiteAuthority::revoke(const std::string& name) const {
    const fs::path file = siteFile(name);
    const Records records(certificateFile());
    const auto standing = records.standing(file.stem());
    if (!standing.empty())
        store(revocationFile(),
              toPem(*makeRevocationList(records.signer, records.revocations.get(), standing)), forAll);
    return standing.size();
}

} // namespace waybill
