"""Closing one pipeline stops that one alone."""


def test_closing_a_pipeline_on_a_quiet_pipe_leaves_others_running(python, backend, tmp_path):
    script = """
        import os, sys, sluice

        def start(name):
            os.mkfifo(name)
            pipe = os.open(name, os.O_RDWR)
            os.write(pipe, b"event,x,y\\n0,0,0\\n1,5,5\\n")
            pipeline = sluice.Pipeline.from_toml(sluice.config_path("clue"), backend=sys.argv[1], threads=1)
            pipeline.set("source", files=[name]).set("output", path=f"{name}.csv")
            events = pipeline.run(outputs=["clue"])
            assert next(events).number == 0
            return pipe, events

        _, closed = start("closed")
        others = [start(name) for name in "abcd"]
        closed.close()
        for pipe, events in others:
            os.write(pipe, b"2,9,9\\n")
            os.close(pipe)
            print([event.number for event in events])
    """
    assert python(script, backend, cwd=tmp_path).stdout == "[1, 2]\n" * 4
    assert sorted(path.stem for path in tmp_path.glob("*.csv")) == list("abcd")
    for path in tmp_path.glob("*.csv"):
        assert [line[0] for line in path.read_text().splitlines()[1:]] == ["0", "1", "2"]
