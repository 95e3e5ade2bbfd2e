from aigents_site.cli import main

main()
