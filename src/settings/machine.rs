//! What a Compute machine type dictates, as far as its name tells.

/// A name such as `c3-standard-8-lssd`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Machine<'a>(pub &'a str);

impl<'a> Machine<'a> {
    pub fn series(self) -> &'a str {
        self.0.split('-').next().unwrap_or_default()
    }

    pub fn is_tpu(self) -> bool {
        self.0.starts_with("ct") || self.0.starts_with("tpu")
    }

    pub fn is_arm(self) -> bool {
        matches!(self.series(), "t2a" | "c4a" | "n4a" | "a4x")
    }

    /// Whether GPUs or TPUs come with the machine, and are not chosen.
    pub fn has_accelerators(self) -> bool {
        self.is_tpu() || ["a2", "a3", "a4", "g2", "g4"].iter().any(|series| self.0.starts_with(series))
    }

    /// Whether a fixed number of local SSDs comes with the machine.
    pub fn has_local_ssds(self) -> bool {
        self.0.contains("lssd") || ["a2-ultragpu", "a3", "a4", "z3"].iter().any(|prefix| self.0.starts_with(prefix))
    }

    /// Whether it can boot from this type of disk. Hyperdisk came with the third generation, and is all that later
    /// ones take.
    pub fn boots_from(self, disk_type: &str) -> bool {
        let generation = match self.series().chars().find_map(|c| c.to_digit(10)).unwrap_or(1) {
            ..=5 if self.is_tpu() => 2,
            _ if self.0.starts_with("a3-ultragpu") => 4,
            _ if self.series() == "g2" && disk_type == "pd-standard" => return false,
            generation => generation,
        };
        match generation {
            ..=2 => !disk_type.starts_with("hyperdisk"),
            3 => disk_type != "pd-standard",
            _ => disk_type.starts_with("hyperdisk"),
        }
    }

    /// The nodes of a TPU slice with a topology such as `2x2x4`. The name ends in the chips of one node, as in `-4t`.
    pub fn slice_size(self, topology: &str) -> Option<u64> {
        let per_node: u64 = self.0.rsplit('-').next()?.strip_suffix('t')?.parse().ok()?;
        let chips = topology.split('x').try_fold(1_u64, |chips, side| chips.checked_mul(side.parse().ok()?))?;
        chips.checked_div(per_node).map(|nodes| nodes.max(1))
    }
}
