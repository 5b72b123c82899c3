//! Ranges of addresses.

use std::net::IpAddr;

#[derive(Clone, Copy)]
pub struct Cidr {
    is_v4: bool,
    /// From the highest bit, for both families.
    bits: u128,
    length: u32,
}

impl Cidr {
    /// An address with no length is a range of one.
    pub fn parse(text: &str) -> Option<Self> {
        let (address, length) = text.split_once('/').map_or((text, None), |(address, length)| (address, Some(length)));
        let (bits, longest) = match address.parse().ok()? {
            IpAddr::V4(address) => (u128::from(address.to_bits()) << 96, 32),
            IpAddr::V6(address) => (address.to_bits(), 128),
        };
        let length = length.map_or(Some(longest), |length| length.parse().ok().filter(|length| *length <= longest))?;
        Some(Self { is_v4: longest == 32, bits, length })
    }

    pub fn contains(self, other: Self) -> bool {
        let shared_length = (self.bits ^ other.bits).leading_zeros();
        self.is_v4 == other.is_v4 && self.length <= other.length.min(shared_length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_contains_only_the_narrower_ones_of_its_own_family() {
        let contains = |outer, inner| Cidr::parse(outer).unwrap().contains(Cidr::parse(inner).unwrap());
        assert!(contains("10.0.0.0/8", "10.1.0.0/16") && contains("0.0.0.0/0", "192.0.2.1"));
        assert!(!contains("10.0.0.0/16", "10.0.0.0/8") && !contains("10.0.0.0/8", "11.0.0.0/16"));
        assert!(contains("2001:db8::/32", "2001:db8:1::/48") && !contains("::/0", "10.0.0.0/8"));
        assert!(["10.0.0.0/33", "10.0.0/8", "10.0.0.0/", "::/129"].iter().all(|text| Cidr::parse(text).is_none()));
    }
}
