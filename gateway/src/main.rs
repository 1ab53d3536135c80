fn main() -> std::process::ExitCode {
    extrev::main()
}
