import uuid


def answer(log, *outputs, model="large", id=None):
    """One reply in a Claude Code log, on a line for each count of its output so far."""
    id = id or f"msg_{uuid.uuid4().hex}"
    for output in outputs:
        usage = {
            "input_tokens": 3,
            "output_tokens": output,
            "cache_read_input_tokens": 1000,
            "cache_creation_input_tokens": 200,
        }
        content = [{"type": "text", "text": "Done."}]
        message = {"id": id, "model": model, "content": content, "usage": usage}
        log.record("assistant", message=message, requestId=f"req_{id}")
    return log
