#pragma once

#include <functional>
#include <set>
#include <string>

namespace waybill {
class Plan;
}

namespace waybill::admin {

enum class Permission {
    /// Status, queues, links, definitions, and the files without their secrets.
    Look,
    /// To list and trace messages.
    List,
    /// Their bodies and properties.
    Read,
    Put,
    Get,
    /// To delete and purge; with Put, to move.
    Delete,
    /// To pause, resume, retry and replay.
    Operate,
    /// To change the XML, and to reload.
    Configure,
    EditTables,
    /// To see the files as they are. Replacing a whole file that holds a secret needs this too.
    Secrets,
    Audit,
    Backup,
};

/// As the API writes it, such as `edit-tables`.
std::string_view nameOf(Permission permission);

/// Whoever calls the management API, and what they may do. Those who let a caller in make one.
struct Operator {
    /// With every permission.
    static Operator administrator(std::string name);
    /// With Look, List, Read and Audit.
    static Operator observer(std::string name);

    /// For the audit log: the name, and where the call came from.
    std::string title() const { return from.empty() ? name : name + " (" + from + ')'; }
    bool may(Permission permission) const { return permissions.contains(permission); }
    /// Throws HttpError 403 unless it may.
    void require(Permission permission) const;

    /// For the audit log and the history of messages.
    std::string name;
    std::set<Permission> permissions;
    /// The address that the call came from, for the audit log.
    std::string from;
    /// Only for the owner's socket. The edits of all others may not reach the host.
    bool local = false;
    bool canLogOut = false;
    bool reachesExtensions = true;

    /// Optional. Sees each edit and reload before it takes effect, on any thread, and refuses it by throwing
    /// HttpError 403.
    std::function<void(const Plan& running, const Plan& next)> vetChange;
};

} // namespace waybill::admin
