const obstacleWords = () => say("A rule forbids it.", "有规则禁止该标签。");
