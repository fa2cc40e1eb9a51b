from luck_ls.server.main import main

main()
