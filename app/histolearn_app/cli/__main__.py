import sys

from histolearn_app.cli import main

sys.exit(main())
