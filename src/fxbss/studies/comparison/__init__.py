"""Fixed point against float: did a design separate a recording, and what did its bits cost?"""
