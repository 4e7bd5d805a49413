//! Assertions on text, which show the whole text when they fail.

/// A text that a test can search: a string, or all that a request says.
pub trait Contains {
    /// Returns the text to search.
    fn text(&self) -> String;

    /// Asserts that the text contains `wanted`.
    #[track_caller]
    fn has(&self, wanted: &str) -> &Self {
        let text = self.text();
        assert!(text.contains(wanted), "`{wanted}` is not in:\n{text}");
        self
    }

    /// Asserts that the text does not contain `unwanted`.
    #[track_caller]
    fn lacks(&self, unwanted: &str) -> &Self {
        let text = self.text();
        assert!(!text.contains(unwanted), "`{unwanted}` is in:\n{text}");
        self
    }

    /// Asserts that the text contains `wanted` exactly once.
    #[track_caller]
    fn has_once(&self, wanted: &str) -> &Self {
        let text = self.text();
        let count = text.matches(wanted).count();
        assert_eq!(count, 1, "`{wanted}` is {count} times in:\n{text}");
        self
    }
}

impl Contains for str {
    fn text(&self) -> String {
        self.to_owned()
    }
}
