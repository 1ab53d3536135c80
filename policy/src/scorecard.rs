//! Weighted scores. The reviewer gives ratings; the arithmetic is extrev's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each from 1 (unusable) to 5 (nothing to improve).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ratings {
    #[schemars(with = "Rating")]
    pub correctness: u8,
    #[schemars(with = "Rating")]
    pub security: u8,
    #[schemars(with = "Rating")]
    pub tests: u8,
    #[schemars(with = "Rating")]
    pub maintainability: u8,
}

struct Rating;

impl JsonSchema for Rating {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Rating".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "integer", "minimum": 1, "maximum": 5})
    }
}

impl Ratings {
    /// Name, rating and weight in per cent.
    pub fn weighted(&self) -> [(&'static str, u8, u32); 4] {
        [
            ("correctness", self.correctness, 35),
            ("security", self.security, 30),
            ("tests", self.tests, 20),
            ("maintainability", self.maintainability, 15),
        ]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scorecard {
    pub ratings: Ratings,
    /// 0 when every rating is 1, 100 when every rating is 5.
    pub score: u32,
}

impl Scorecard {
    /// `None` if a rating is out of range.
    pub fn new(ratings: Ratings) -> Option<Self> {
        let points = |(_, rating, weight): (_, u8, u32)| {
            (1..=5)
                .contains(&rating)
                .then(|| u32::from(rating - 1) * weight)
        };
        let total: u32 = ratings
            .weighted()
            .into_iter()
            .map(points)
            .sum::<Option<_>>()?;
        Some(Self {
            ratings,
            score: (total + 2) / 4,
        })
    }
}

impl std::fmt::Display for Scorecard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let parts = self
            .ratings
            .weighted()
            .map(|(name, rating, _)| format!("{name} {rating}/5"));
        write!(f, "{}/100 ({})", self.score, parts.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_score_is_weighted_and_a_rating_out_of_range_gives_none() {
        let score = |correctness, security, tests, maintainability| {
            Scorecard::new(Ratings {
                correctness,
                security,
                tests,
                maintainability,
            })
            .map(|card| card.score)
        };
        assert_eq!(
            [score(1, 1, 1, 1), score(5, 5, 5, 5), score(4, 2, 3, 5)],
            [Some(0), Some(100), Some(59)]
        );
        assert_eq!([score(0, 5, 5, 5), score(5, 5, 5, 6)], [None, None]);
    }
}
