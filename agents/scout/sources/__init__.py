"""Where posts and articles come from: channel pages, saved files and links."""
