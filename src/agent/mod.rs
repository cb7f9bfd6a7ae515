//! What seatmux knows about each kind of agent: how to start it, and how to read what it reports.
