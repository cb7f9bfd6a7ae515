//! One terminal: its screen, its history, its replies to queries and the encoding of its input.
