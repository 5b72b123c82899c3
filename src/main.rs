fn main() -> std::process::ExitCode {
    gke_operator::main()
}
