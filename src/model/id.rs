//! Where a cluster is in GKE.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClusterId {
    pub project: String,
    pub location: String,
    pub name: String,
}

/// Text as one segment of a URL's path.
pub fn segment(text: &str) -> impl fmt::Display {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':');
    utf8_percent_encode(text, ESCAPED)
}

impl ClusterId {
    pub fn location_path(&self) -> String {
        format!("projects/{}/locations/{}", segment(&self.project), segment(&self.location))
    }

    pub fn path(&self) -> String {
        format!("{}/clusters/{}", self.location_path(), segment(&self.name))
    }

    pub fn pool_path(&self, pool: &str) -> String {
        format!("{}/nodePools/{}", self.path(), segment(pool))
    }

    pub fn operation_path(&self, operation: &str) -> String {
        format!("{}/operations/{}", self.location_path(), segment(operation))
    }

    /// A zone is a region and a letter.
    pub fn is_zonal(&self) -> bool {
        self.location.rsplit('-').next().is_some_and(|last| last.len() == 1)
    }

    /// How steps and operations name the cluster, or one of its pools.
    pub fn target(&self, pool: Option<&str>) -> String {
        pool.map_or_else(|| format!("cluster/{}", self.name), |pool| format!("nodePool/{pool}"))
    }
}

impl fmt::Display for ClusterId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.project, self.location, self.name)
    }
}
