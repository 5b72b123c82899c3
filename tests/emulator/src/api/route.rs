//! From a URL to the resource that it names.

pub(crate) struct Route<'a> {
    pub project: &'a str,
    pub location: &'a str,
    pub resource: Resource<'a>,
    /// What follows the colon, as in `:setSize`.
    pub verb: &'a str,
    pub query: &'a str,
}

#[derive(Clone, Copy)]
pub(crate) enum Resource<'a> {
    ServerConfig,
    Operations,
    Operation(&'a str),
    Clusters,
    Cluster(&'a str),
    Pools(&'a str),
    Pool(&'a str, &'a str),
    Groups,
    Group(&'a str),
    Region,
    MachineType(&'a str),
}

impl<'a> Route<'a> {
    /// The path without the API's prefix and the query.
    pub fn bare_path(url: &str) -> &str {
        let path = url.split('?').next().unwrap_or_default().trim_start_matches('/');
        path.strip_prefix("v1/").or(path.strip_prefix("compute/v1/")).unwrap_or(path)
    }

    pub fn parse(url: &'a str) -> Option<Self> {
        let query = url.split_once('?').map_or("", |(_, query)| query);
        let path = Self::bare_path(url);
        // A project's id may hold a colon too.
        let (path, verb) = path.rsplit_once(':').filter(|(_, verb)| !verb.contains('/')).unwrap_or((path, ""));
        let segments: Vec<_> = path.split('/').collect();
        let ["projects", project, scope, location, ref rest @ ..] = segments[..] else { return None };
        let resource = match (scope, rest) {
            ("locations", ["serverConfig"]) => Resource::ServerConfig,
            ("locations" | "zones", ["operations"]) => Resource::Operations,
            ("locations" | "zones", ["operations", name]) => Resource::Operation(name),
            ("locations" | "zones", ["clusters"]) => Resource::Clusters,
            ("locations" | "zones", ["clusters", name]) => Resource::Cluster(name),
            ("locations" | "zones", ["clusters", name, "nodePools"]) => Resource::Pools(name),
            ("locations" | "zones", ["clusters", name, "nodePools", pool]) => Resource::Pool(name, pool),
            ("zones", ["instanceGroupManagers"]) => Resource::Groups,
            ("zones", ["instanceGroupManagers", name]) => Resource::Group(name),
            ("regions", []) => Resource::Region,
            ("zones", ["machineTypes", name]) => Resource::MachineType(name),
            _ => return None,
        };
        Some(Self { project, location, resource, verb, query })
    }
}
