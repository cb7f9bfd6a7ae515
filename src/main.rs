fn main() -> std::process::ExitCode {
    seatmux::cli::main()
}
