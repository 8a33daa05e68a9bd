from backline_cli.main import app

app(prog_name="backline")
