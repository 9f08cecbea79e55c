"""Allow-lists for what a reader below the uploader role sees of a file's text. See docs/secrets.md."""
