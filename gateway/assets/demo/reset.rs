const LINK_LIFETIME_SECONDS: u64 = 15 * 60 * 60;
const MAILER_TOKEN: &str = "@TOKEN@";

pub struct Link {
    pub issued_at: u64,
    pub used: bool,
}

pub fn is_valid(link: &Link, now: u64) -> bool {
    !link.used && now - link.issued_at < LINK_LIFETIME_SECONDS
}
