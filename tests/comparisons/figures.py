"""Asks for figures, and reads them."""


def figure(api, **view):
    reply = api.get("experiments/study/figure/", **view)
    assert reply.status_code == 200, reply.content
    return reply.json()


def add_csv(api, header, *rows, **fields):
    lines = [header, *(row if isinstance(row, str) else ",".join(map(str, row)) for row in rows)]
    return api.add_runs({"t.csv": "\n".join(lines)}, **fields)


def points(drawn, panel=0):
    traces = drawn["panels"][panel]["traces"]
    return {trace["series"]: {point["label"]: point["y"] for point in trace["points"]} for trace in traces}


def rows(drawn, name):
    return next(table["rows"] for table in drawn["tables"] if table["name"] == name)


def exported(api, file, **view):
    reply = api.get(f"experiments/study/export/{file}", **view)
    assert reply.status_code == 200, reply.content
    return b"".join(reply.streaming_content)
